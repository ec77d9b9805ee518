// Takes from the protocol's messages what the job needs, and nothing that could be spent.

import { setImmediate } from "node:timers/promises";
import { withoutSignatures } from "./solana.js";
import { textOf } from "./text.js";

type Fields = Record<string, unknown>;

export interface Payment {
  /** The `x402` of a row. */
  x402: object;
  /** How long the seller's terms allow it to take. */
  timeLimitMs: number;
}

const ENTRY_FIELDS = ["scheme", "network", "asset", "payTo", "amount", "maxAmountRequired"];
const AUTHORIZATION_FIELDS = ["from", "to", "value", "validAfter", "validBefore", "nonce"];
/** Anything else is no address, word or amount, and could make its line unreadable. */
const PLAIN_VALUE = /^[ -~]{0,200}$/;
const MAX_TERMS_BYTES = 1_000_000;
const MAX_TERMS_MS = 300_000;
const MAX_OFFERS_LENGTH = 100_000;
const REMEMBERED_TERMS = 1_000;

export class Messages {
  /** A version 1 payment does not say what it pays for, so the latest terms are kept, oldest first. */
  private readonly terms: { url: string; accepts: Fields[]; extensions: object }[] = [];

  /** Gives the response back at once, and reads a copy of it if it may hold version 1 terms. */
  noteTerms({ url }: Request, response: Response): Response {
    if (response.status !== 402) return response;
    // Some clients read only the body, and others prefer the header, whatever its version.
    const readHeader = async (): Promise<void> => {
      const terms = decode(response.headers.get("payment-required") ?? "");
      if (terms.x402Version === 1) this.remember(url, terms);
    };
    const readBody = async (): Promise<void> => {
      const text = await textOf(response, MAX_TERMS_BYTES, MAX_TERMS_MS);
      this.remember(url, fieldsOf(JSON.parse(text ?? "")));
    };
    // The client refuses terms that are not JSON, so nothing is paid on those.
    void Promise.allSettled([readHeader(), readBody()]);
    return response;
  }

  async paymentIn(request: Request): Promise<Payment | undefined> {
    const header = paymentHeaderOf(request);
    if (header === null) return undefined;
    const sent = decode(header);
    const { network } = fieldsOf(sent.accepted || sent);
    const payment = { ...strings(sent, ["scheme", "network"]), payload: unspendable(fieldsOf(sent.payload), network) };
    if (sent.accepted) {
      const terms = encode({ extensions: offersIn(sent.extensions) });
      return { x402: { accepted: entryOf(sent.accepted), terms, payment }, timeLimitMs: timeLimitOf([sent.accepted]) };
    }

    // The client has read its terms by now, and this lets our copy catch up.
    await setImmediate();
    // Calls to one URL may overlap, so all its terms are kept, and the job finds the entry that is paid.
    const offered = this.terms.filter((terms) => terms.url === request.url);
    const accepts = [...new Map(offered.flatMap((terms) => terms.accepts).map((entry) => [JSON.stringify(entry), entry])).values()];
    const terms = encode({ accepts, extensions: offered.at(-1)?.extensions });
    return { x402: { terms, payment }, timeLimitMs: timeLimitOf(accepts) };
  }

  private remember(url: string, { accepts, extensions }: Fields): void {
    if (!Array.isArray(accepts)) return;
    const entries = accepts.map((entry) => ({ ...entryOf(entry), maxTimeoutSeconds: secondsIn(entry) }));
    this.terms.push({ url, accepts: entries, extensions: offersIn(extensions) });
    if (this.terms.length > REMEMBERED_TERMS) this.terms.shift();
  }
}

export function paymentHeaderOf({ headers }: Request): string | null {
  return headers.get("payment-signature") ?? headers.get("x-payment");
}

export function settlementOf({ headers }: Response): string | null {
  return headers.get("payment-response") ?? headers.get("x-payment-response");
}

/** Only `extra.name` tells Circle's Gateway from a payment on chain. The rest of `extra` could be anything. */
function entryOf(entry: unknown): Fields {
  const { name } = fieldsOf(fieldsOf(entry).extra);
  const isPlain = typeof name === "string" && PLAIN_VALUE.test(name);
  return { ...strings(entry, ENTRY_FIELDS), ...(isPlain && { extra: { name } }) };
}

/** Keeps only what is known to be unspendable, so a payload of any other shape leaves nothing. */
function unspendable({ authorization, permit2Authorization, transaction }: Fields, network: unknown): object {
  if (authorization) return { authorization: strings(authorization, AUTHORIZATION_FIELDS) };
  if (permit2Authorization) return { permit2Authorization: strings(permit2Authorization, ["from", "nonce", "deadline"]) };
  return { transaction: withoutSignatures(transaction, network) };
}

/** Other extensions may carry the buyer's signatures, such as a permit. */
function offersIn(extensions: unknown): object {
  const offers = { "offer-receipt": { info: { offers: fieldsOf(fieldsOf(fieldsOf(extensions)["offer-receipt"]).info).offers } } };
  return JSON.stringify(offers).length <= MAX_OFFERS_LENGTH ? offers : {};
}

function timeLimitOf(entries: unknown[]): number {
  return 1000 * entries.map(secondsIn).reduce((longest, seconds) => Math.max(longest, seconds), 0) || Infinity;
}

function secondsIn(entry: unknown): number {
  return Number(fieldsOf(entry).maxTimeoutSeconds);
}

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

function strings(value: unknown, names: string[]): Fields {
  const fields = fieldsOf(value);
  const isGiven = (name: string): boolean => ["string", "number"].includes(typeof fields[name]) && PLAIN_VALUE.test(String(fields[name]));
  return Object.fromEntries(names.filter(isGiven).map((name) => [name, String(fields[name])]));
}

/** The parser's own message would quote the header. */
function decode(header: string): Fields {
  try {
    return fieldsOf(JSON.parse(Buffer.from(header, "base64").toString()));
  } catch {
    throw new Error("its payment header is not JSON in base64");
  }
}

/** In base64, nothing that a seller writes can make the line around it unreadable. */
function encode(message: object): string {
  return Buffer.from(JSON.stringify(message)).toString("base64");
}
