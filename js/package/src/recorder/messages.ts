// Takes from the protocol's messages what the job needs, and nothing that could be spent.

import { type Fields, PLAIN_VALUE, decode, encode, fieldsOf, parse, strings } from "./fields.js";
import { chargeIn, credentialOf } from "./mpp.js";
import { isSolana, withoutSignatures } from "./solana.js";
import { watched } from "./watched.js";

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
const MAX_TERMS_LENGTH = 1_000_000;
export const MAX_SETTLEMENT_LENGTH = 100_000;
const MAX_OFFERS_LENGTH = 100_000;
const REMEMBERED_TERMS = 1_000;
/** MPP's terms name none, and its challenges usually last this long. */
const MPP_TIME_LIMIT_MS = 300_000;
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

  paymentIn({ headers, url }: Request): Payment | undefined {
    const [header, credential] = [paymentHeaderOf(headers), credentialOf(headers)];
    if (header !== null) return this.paymentOf(decode(header), url);
    try {
      const mpp = credential && chargeIn(credential);
      return mpp ? { x402: { mpp }, timeLimitMs: MPP_TIME_LIMIT_MS } : undefined;
    } catch (error) {
      return this.report(error);
    }
  }

  /** `sent` is a payment of x402, unless it could not be read. */
  paymentOf(sent: Fields | undefined, url: string): Payment | undefined {
    try {
      return this.read(sent, url);
    } catch (error) {
      return this.report(error);
    }
  }

  private read(sent: Fields | undefined, url: string): Payment {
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

  remember(urls: string[], { accepts, extensions }: Fields): void {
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
  const header = headers.get("payment-response") ?? headers.get("x-payment-response") ?? headers.get("payment-receipt");
  // A huge one would make its line unreadable, and the job finds the payment without it.
  return header !== null && header.length <= MAX_SETTLEMENT_LENGTH ? header : null;
}

/** The ways to pay in some terms, as a client reads them. */
export function entriesIn({ accepts }: Fields): Fields[] {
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
