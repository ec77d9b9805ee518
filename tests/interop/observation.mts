// x402-observation/v0 in npm's libraries, sharing no code with the SDK.

import canonicalize from "canonicalize";
import { type Hex, concat, hashTypedData, keccak256, recoverAddress, stringToBytes } from "viem";

export interface Observation {
  version: number;
  id: string;
  observer: { address: Hex; sequence: number };
  issuedAt: number;
  verdict: { code: string };
  resourceUrl: string;
  payment: Record<"network" | "payer" | "payTo" | "asset" | "amount" | "transaction", string>;
  response: { status: number | null } & Record<
    "responseHash" | "responseHashAlg" | "responseHashEncoding",
    string | null
  >;
  anchor: { root: Hex; proof: Hex[] } | null;
  corrections: unknown[];
  signature: { format: string; signature: Hex } | null;
}

const UNSIGNED = ["anchor", "corrections", "signature"];
const FIELDS = (
  "uint256 version,string id,uint256 sequence,string verdict,string network,string resourceUrl," +
  "string payer,string payTo,string asset,string amount,string transaction,uint256 httpStatus," +
  "string responseHash,string responseHashAlg,string responseHashEncoding,uint256 issuedAt," +
  "bytes32 contentHash"
)
  .split(",")
  .map((field) => field.split(" ") as [string, string])
  .map(([type, name]) => ({ type, name }));

/** The EIP-712 message. */
export function message(record: Observation) {
  const body = Object.entries(record).filter(([key]) => !UNSIGNED.includes(key));
  const { network, payer, payTo, asset, amount, transaction } = record.payment;
  return {
    version: record.version,
    id: record.id,
    sequence: record.observer.sequence,
    verdict: record.verdict.code,
    resourceUrl: record.resourceUrl,
    ...{ network, payer, payTo, asset, amount, transaction },
    httpStatus: record.response.status ?? 0,
    responseHash: record.response.responseHash ?? "",
    responseHashAlg: record.response.responseHashAlg ?? "",
    responseHashEncoding: record.response.responseHashEncoding ?? "",
    issuedAt: record.issuedAt,
    contentHash: keccak256(stringToBytes(canonicalize(Object.fromEntries(body)) ?? "")),
  };
}

export function digest(record: Observation): Hex {
  return hashTypedData({
    domain: { name: "x402 observation", version: "1", chainId: 1 },
    types: { Observation: FIELDS },
    primaryType: "Observation",
    message: message(record),
  });
}

export const leaf = (hash: Hex): Hex => keccak256(concat(["0x00", hash]));
export const node = (a: Hex, b: Hex): Hex => keccak256(concat(["0x01", ...[a, b].sort()]));

/** Whether the observer signed the record, and its proof leads to its root. */
export async function isGenuine(record: Observation): Promise<boolean> {
  if (!record.anchor || !record.signature) return false;
  const hash = digest(record);
  const signer = await recoverAddress({ hash, signature: record.signature.signature });
  const root = record.anchor.proof.reduce(node, leaf(hash));
  return signer === record.observer.address && root === record.anchor.root;
}
