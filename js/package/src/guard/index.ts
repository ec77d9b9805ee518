// Asks the check before paying about each 402, before the client can sign a payment for it.

import type { Advice } from "../generated.js";
import { RECORDS_INTO } from "../recorder/journal.js";
import { entriesIn, paymentHeaderOf } from "../recorder/messages.js";
import { textOf } from "../recorder/text.js";
import { Evidence, type Sources } from "./evidence.js";

export type { Advice } from "../generated.js";

export interface GuardOptions extends Sources {
  /** Says whether to pay. It gets the worst advice on any way to pay, and then all. The default blocks only `avoid`. */
  decide?: (advice: Advice, all: Advice[]) => boolean | Promise<boolean>;
  /** Is told when some evidence cannot be read. Purchases go on, by what is known. The default is a process warning. */
  onError?: (error: Error) => void;
}

/** No payment was signed. Its message has the reasons, and `advice` the records behind them. */
export class PaymentBlockedError extends Error {
  override readonly name = "PaymentBlockedError";

  constructor(readonly advice: Advice) {
    const reasons = advice.reasons.map(({ detail }) => detail).join("; ");
    super(`no payment to ${advice.seller} was signed, since the check says ${advice.answer}: ${reasons}`);
  }
}

const OPTIONS = ["dir", "job", "command", "publishers", "refreshMs", "signal", "decide", "onError"];
const MAX_TERMS_BYTES = 1_000_000;
const MAX_TERMS_MS = 5_000;

/** Wraps the `fetch` that an x402 client is given, as in `wrapFetchWithPayment(guard(record(fetch, { dir })), client)`. */
export function guard(fetch: typeof globalThis.fetch, options: GuardOptions = {}): typeof globalThis.fetch {
  for (const name of Object.keys(options)) if (!OPTIONS.includes(name)) throw new TypeError(`the guard has no option \`${name}\``);
  const { decide = ({ answer }) => answer !== "avoid", onError = (error) => process.emitWarning(error) } = options;
  const report = (cause: unknown): void => {
    const error = new Error(`the guard lacks some evidence: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
    // A callback that throws or rejects must not break a purchase.
    new Promise((done) => done(onError(error))).catch(() => undefined);
  };
  const evidence = new Evidence({ ...options, dir: options.dir ?? Reflect.get(fetch, RECORDS_INTO) }, report);

  return async (input, init) => {
    const response = await fetch(input, init);
    // A 402 that answers a payment is a refusal, for which the client signs nothing more.
    if (response.status !== 402 || paymentHeaderOf(new Headers(init?.headers ?? (input as Request).headers))) return response;
    const header = response.headers.get("payment-required");
    const terms = header === null ? await textOf(response, MAX_TERMS_BYTES, MAX_TERMS_MS) : Buffer.from(header, "base64").toString();
    const all = await evidence.advise(input instanceof Request ? input.url : String(input), entriesIn(terms ?? ""));
    const [worst] = all;
    if (!worst || (await decide(worst, all))) return response;
    response.body?.cancel().catch(() => undefined);
    throw new PaymentBlockedError(worst);
  };
}
