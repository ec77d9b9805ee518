// Takes from the protocol's messages what the job needs, and nothing that could be spent.

import { isSolana, withoutSignatures } from "./solana.js";
import { watched } from "./watched.js";

type Fields = Record<string, unknown>;

export interface Payment {
  /** The `x402` of a row. */
  x402: object;
  /** How long the seller's terms allow it to take. */
  timeLimitMs: number;
}

const ENTRY_FIELDS = ["scheme", "network", "asset", "payTo", "amount", "maxAmountRequired"];
const AUTHORIZATION_FIELDS = ["from", "to", "value", "validAfter", "validBefore", "nonce"];
const PERMIT2_FIELDS = ["from", "nonce", "deadline"];
/** Version 1 names a chain by a word, and then only the payer's address shows that it is EVM. */
const EVM_NETWORK = /^(eip155:\d+|[a-z0-9-]+)$/i;
const EVM_ADDRESS = /^0x[0-9a-f]{40}$/i;
/** An address, a number or a nonce fits in 32 bytes, and a signature does not. */
const EVM_WORD = /^(0x[0-9a-f]{1,64}|\d{1,78})$/i;
/** Anything else is no address, word or amount, and could make its line unreadable. */
const PLAIN_VALUE = /^[ -~]{0,200}$/;
const MAX_TERMS_LENGTH = 1_000_000;
const MAX_OFFERS_LENGTH = 100_000;
const REMEMBERED_TERMS = 1_000;
const UNSEEN_TERMS = "its payment is of version 1, and no terms for its URL were read through this recorder";

export class Messages {
  /** A version 1 payment does not say what it pays for, so the latest terms are kept, oldest first. */
  private readonly terms: { urls: string[]; accepts: Fields[]; extensions: object }[] = [];

  constructor(private readonly report: (problem: unknown) => undefined) {}

  /** Notes the terms of a 402 as the client reads them. A copy read ahead would hold the connection open. */
  noteTerms(request: Request, response: Response): Response {
    if (response.status !== 402) return response;
    // After a redirect, a client may pay at either URL.
    const urls = [request.url, response.url];
    // Some clients read only the body, and others prefer the header, whatever its version.
    const header = decode(response.headers.get("payment-required") ?? "");
    if (header?.x402Version === 1) this.remember(urls, header);
    // Like the client's `json()`, this passes over a byte order mark and bytes that are not UTF-8.
    const decoder = new TextDecoder();
    let text = "";
    const finish = (): void => this.remember(urls, parse(text) ?? {});
    return watched(response, {
      onChunk: (chunk) => {
        if (text.length < MAX_TERMS_LENGTH) text += decoder.decode(chunk, { stream: true });
      },
      onClose: finish,
      onCancel: finish,
      onError: finish,
    });
  }

  paymentIn(request: Request): Payment | undefined {
    const header = paymentHeaderOf(request.headers);
    try {
      return header === null ? undefined : this.read(header, request.url);
    } catch (error) {
      return this.report(error);
    }
  }

  private read(header: string, url: string): Payment {
    const sent = decode(header);
    if (!sent) throw new Error("its payment header is not JSON in base64");
    const { network = "" } = strings(sent.accepted || sent, ["network"]);
    const payment = { ...strings(sent, ["scheme", "network"]), payload: unspendable(fieldsOf(sent.payload), network) };
    if (sent.accepted) {
      const terms = encode({ extensions: offersIn(sent.extensions) });
      return { x402: { accepted: entryOf(sent.accepted), terms, payment }, timeLimitMs: timeLimitOf([sent.accepted]) };
    }

    // Calls to one URL may overlap, so all its terms are kept, and the job finds the entry that is paid.
    const offered = this.terms.filter((terms) => terms.urls.includes(url));
    if (offered.length === 0) this.report(UNSEEN_TERMS);
    const accepts = [...new Map(offered.flatMap((terms) => terms.accepts).map((entry) => [JSON.stringify(entry), entry])).values()];
    const terms = encode({ accepts, extensions: offered.at(-1)?.extensions });
    return { x402: { terms, payment }, timeLimitMs: timeLimitOf(accepts) };
  }

  private remember(urls: string[], { accepts, extensions }: Fields): void {
    if (!Array.isArray(accepts)) return;
    const entries = accepts.map((entry) => ({ ...entryOf(entry), maxTimeoutSeconds: secondsIn(entry) }));
    this.terms.push({ urls, accepts: entries, extensions: offersIn(extensions) });
    if (this.terms.length > REMEMBERED_TERMS) this.terms.shift();
  }
}

export function paymentHeaderOf(headers: Headers): string | null {
  return headers.get("payment-signature") ?? headers.get("x-payment");
}

export function settlementOf({ headers }: Response): string | null {
  return headers.get("payment-response") ?? headers.get("x-payment-response");
}

/** The ways to pay in the JSON of some terms, as a client reads them. */
export function entriesIn(terms: string): Fields[] {
  const accepts = parse(terms.replace(/^\uFEFF/, ""))?.accepts;
  // A client turns whatever it finds there into text, so nothing may be left out for its form.
  const asText = (value: unknown): string => (typeof value === "object" ? JSON.stringify(value) : String(value)).trim().slice(0, 200).replace(/[^ -~]/g, "?");
  const entry = (fields: Fields): Fields => Object.fromEntries(ENTRY_FIELDS.flatMap((name) => (fields[name] == null ? [] : [[name, asText(fields[name])]])));
  return Array.isArray(accepts) ? accepts.map(fieldsOf).map(entry) : [];
}

/** Only `extra.name` tells Circle's Gateway from a payment on chain. The rest of `extra` could be anything. */
function entryOf(entry: unknown): Fields {
  const { name } = fieldsOf(fieldsOf(entry).extra);
  const isPlain = typeof name === "string" && PLAIN_VALUE.test(name);
  return { ...strings(entry, ENTRY_FIELDS), ...(isPlain && { extra: { name } }) };
}

/** Keeps only what is known to be unspendable, so a payload of any other shape leaves nothing. */
function unspendable({ authorization, permit2Authorization, transaction }: Fields, network: string): object {
  if (isSolana(network)) return { transaction: withoutSignatures(transaction) };
  const isEvm = (fields: unknown): boolean => EVM_NETWORK.test(network) && "from" in strings(fields, ["from"], EVM_ADDRESS);
  if (isEvm(authorization)) return { authorization: strings(authorization, AUTHORIZATION_FIELDS, EVM_WORD) };
  if (isEvm(permit2Authorization)) return { permit2Authorization: strings(permit2Authorization, PERMIT2_FIELDS, EVM_WORD) };
  return {};
}

/** Other extensions may carry the buyer's signatures, such as a permit. */
function offersIn(extensions: unknown): object {
  const offers = { "offer-receipt": { info: { offers: fieldsOf(fieldsOf(fieldsOf(extensions)["offer-receipt"]).info).offers } } };
  try {
    return JSON.stringify(offers).length <= MAX_OFFERS_LENGTH ? offers : {};
  } catch {
    // Offers can be nested too deeply to be written.
    return {};
  }
}

function timeLimitOf(entries: unknown[]): number {
  return 1000 * entries.map(secondsIn).reduce((longest, seconds) => Math.max(longest, seconds), 0) || Infinity;
}

function secondsIn(entry: unknown): number {
  // `Number` can throw on an object.
  return Number(strings(entry, ["maxTimeoutSeconds"]).maxTimeoutSeconds);
}

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

function strings(value: unknown, names: string[], form: RegExp = PLAIN_VALUE): Record<string, string> {
  const fields = fieldsOf(value);
  const isGiven = (name: string): boolean => ["string", "number"].includes(typeof fields[name]) && form.test(String(fields[name]));
  return Object.fromEntries(names.filter(isGiven).map((name) => [name, String(fields[name])]));
}

/** The parser's own error would quote the text, which may be a payment. */
function parse(text: string): Fields | undefined {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function decode(header: string): Fields | undefined {
  return parse(Buffer.from(header, "base64").toString());
}

/** In base64, nothing that a seller writes can make the line around it unreadable. */
function encode(message: object): string {
  return Buffer.from(JSON.stringify(message)).toString("base64");
}
