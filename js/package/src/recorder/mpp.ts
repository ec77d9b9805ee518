// MPP's challenges and credentials. A credential can be spent, so only its terms and its marks are kept.

import { createHash } from "node:crypto";

import { type Fields, decode, fieldsOf, strings } from "./fields.js";

const HASH = /^0x[0-9a-f]{64}$/i;
/** The memo by which a transfer on Tempo names its challenge. It starts with MPP's tag and version. */
const MEMO = /95777d59[0-9a-f]{128}(ef1ed71201[0-9a-f]{54})/i;
const REQUEST = /\brequest\s*=\s*"?([\w+/=-]+)/gi;

export function credentialOf(headers: Headers): string | undefined {
  const sent = ["authorization", "payment-authorization"].map((name) => /(?:^|,\s*)payment\s+([^\s,]+)/i.exec(headers.get(name) ?? "")?.[1]);
  return sent.find(Boolean);
}

/** Gives `undefined` for a mere proof of identity, which pays nothing. */
export function chargeIn(credential: string): object | undefined {
  const sent = decode(credential);
  if (!sent) throw new Error("its MPP credential is not JSON in base64");
  const [challenge, payload] = [fieldsOf(sent.challenge), fieldsOf(sent.payload)];
  if (payload.type === "proof") return undefined;
  const request = typeof challenge.request === "string" ? decode(challenge.request) : challenge.request;
  const memo = typeof payload.signature === "string" ? MEMO.exec(payload.signature)?.[1] : undefined;
  return {
    ...strings(challenge, ["method", "intent"]),
    ...strings(sent, ["source"]),
    request: { ...strings(request, ["amount", "currency", "recipient"]), ...strings(fieldsOf(request).methodDetails, ["chainId"]) },
    ...(memo && { memo: `0x${memo}` }),
    ...(payload.type === "hash" && strings(payload, ["hash"], HASH)),
    digest: `0x${createHash("sha256").update(JSON.stringify(payload)).digest("hex")}`,
  };
}

/** The challenges of a `WWW-Authenticate` header that ask for a token, as entries of x402's terms. */
export function challengesIn(header: string): Fields[] {
  const requests = [...header.replaceAll("\\", "").matchAll(REQUEST)].map(([, request = ""]) => decode(request) ?? {});
  return requests.filter(({ currency }) => typeof currency === "string" && /^0x/i.test(currency)).map(({ amount, currency, recipient, methodDetails }) => {
    const { chainId } = strings(methodDetails, ["chainId"]);
    return { network: chainId && `eip155:${chainId}`, asset: currency, payTo: recipient, amount };
  });
}
