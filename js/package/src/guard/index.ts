// Asks the check before paying about each 402, before the client can sign a payment for it.

import type { Advice } from "../generated.js";
import { type Fields, decode, parse } from "../recorder/fields.js";
import { RECORDS_INTO } from "../recorder/journal.js";
import { type McpClient, PAYMENT, type ToolCall, serverAt, termsIn, toolAt } from "../recorder/mcp.js";
import { entriesIn, paymentHeaderOf } from "../recorder/messages.js";
import { challengesIn } from "../recorder/mpp.js";
import { textOf } from "../recorder/text.js";
import { Evidence, type Sources } from "./evidence.js";

export type { Advice } from "../generated.js";

export interface GuardOptions extends Sources {
  /** The address of an MCP client's server. The default is that of the recorder that is wrapped. */
  url?: string | URL;
  /** Says whether to pay. It gets the worst advice on any way to pay, and then all. The default blocks only `avoid`. */
  decide?: (advice: Advice, all: Advice[]) => boolean | Promise<boolean>;
  /** Is told when some evidence cannot be read. Purchases go on, by what is known. The default is a process warning. */
  onError?: (error: Error) => void;
}

/** The payment was stopped before it was signed. Its message has the reasons, and `advice` the records behind them. */
export class PaymentBlockedError extends Error {
  override readonly name = "PaymentBlockedError";

  constructor(readonly advice: Advice) {
    const reasons = advice.reasons.map(({ detail }) => detail).join("; ");
    super(`the guard has stopped a payment to ${advice.seller}, since the check says ${advice.answer}: ${reasons}`);
  }
}

const OPTIONS = ["dir", "url", "job", "command", "publishers", "refreshMs", "signal", "decide", "onError"];
const MAX_TERMS_BYTES = 1_000_000;
const MAX_TERMS_MS = 5_000;

/** Gives the error to throw if these terms are not to be paid. */
type Ask = (url: string, terms: Fields) => Promise<PaymentBlockedError | undefined>;

/**
 * Wraps the `fetch` that an x402 or MPP client is given, as in `wrapFetchWithPayment(guard(record(fetch, { dir })), client)`.
 * Given an MCP client, it guards that client's tool calls, and returns it.
 */
export function guard(fetch: typeof globalThis.fetch, options?: GuardOptions): typeof globalThis.fetch;
export function guard<Client extends McpClient>(client: Client, options?: GuardOptions): Client;
export function guard(inner: typeof globalThis.fetch | McpClient, options: GuardOptions = {}): object {
  for (const name of Object.keys(options)) if (!OPTIONS.includes(name)) throw new TypeError(`the guard has no option \`${name}\``);
  const { decide = ({ answer }) => answer !== "avoid", onError = (error) => process.emitWarning(error) } = options;
  const report = (cause: unknown): void => {
    const error = new Error(`the guard lacks some evidence: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
    // A callback that throws or rejects must not break a purchase.
    new Promise((done) => done(onError(error))).catch(() => undefined);
  };
  const recorded: { dir?: string; url?: string } = Reflect.get(inner, RECORDS_INTO) ?? {};
  const server = typeof inner === "function" ? "" : serverAt(options.url ?? recorded.url);
  const evidence = new Evidence({ ...options, dir: options.dir ?? recorded.dir }, report);
  const ask: Ask = async (url, terms) => {
    const all = await evidence.advise(url, entriesIn(terms));
    const [worst] = all;
    return !worst || (await decide(worst, all)) ? undefined : new PaymentBlockedError(worst);
  };
  return typeof inner === "function" ? guardFetch(inner, ask) : guardTools(inner, server, ask);
}

function guardFetch(fetch: typeof globalThis.fetch, ask: Ask): typeof globalThis.fetch {
  return async (input, init) => {
    const response = await fetch(input, init);
    // A 402 that answers an x402 payment is a refusal, for which the client signs nothing more.
    if (response.status !== 402 || paymentHeaderOf(new Headers(init?.headers ?? (input as Request).headers))) return response;
    const error = await ask(input instanceof Request ? input.url : String(input), await termsOf(response));
    if (!error) return response;
    response.body?.cancel().catch(() => undefined);
    throw error;
  };
}

/** One 402 may offer both protocols. */
async function termsOf(response: Response): Promise<Fields> {
  const challenges = challengesIn(response.headers.get("www-authenticate") ?? "");
  const header = response.headers.get("payment-required");
  const body = header === null ? await textOf(response, MAX_TERMS_BYTES, MAX_TERMS_MS) : undefined;
  const accepts = (header === null ? parse(body?.replace(/^\uFEFF/, "") ?? "") : decode(header))?.accepts;
  return { accepts: [...(Array.isArray(accepts) ? accepts : []), ...challenges] };
}

function guardTools(client: McpClient, server: string, ask: Ask): McpClient {
  const call = client.callTool.bind(client) as ToolCall;
  const guarded: ToolCall = async (params, ...more) => {
    const result = await call(params, ...more);
    const terms = params._meta?.[PAYMENT] === undefined && termsIn(result);
    const error = terms && (await ask(toolAt(server, params.name), terms));
    if (error) throw error;
    return result;
  };
  return Object.assign(client, { callTool: guarded });
}
