// Posts the root that a record names, then verifies the record by simulation.
//
//   ANCHOR_PROVIDER_URL=… ANCHOR_WALLET=posting-key.json npx tsx examples/client.ts RECORD CONTENT_HASH
//
// A root is permanent, so try this on a local validator. CONTENT_HASH is defined in
// docs/program.md; it is an argument because Anchor's package has no Keccak.

import { readFileSync } from "node:fs";
import { AnchorProvider, BN, type IdlTypes, Program, web3 } from "@anchor-lang/core";
import type { ObservationRoots } from "../idl/observation_roots.ts";
import idl from "../idl/observation_roots.json";

type Types = IdlTypes<ObservationRoots>;

const VERDICTS = {
  DELIVERED: { delivered: {} },
  MISMATCH: { mismatch: {} },
  NOT_DELIVERED: { notDelivered: {} },
  UNCLEAR: { unclear: {} },
} satisfies Record<string, Types["verdict"]>;

interface Observation {
  version: number;
  id: string;
  observer: { address: string; sequence: number };
  issuedAt: number;
  verdict: { code: keyof typeof VERDICTS };
  resourceUrl: string;
  payment: Record<"network" | "payer" | "payTo" | "asset" | "amount" | "transaction", string>;
  response: { status: number | null } & Record<
    "responseHash" | "responseHashAlg" | "responseHashEncoding",
    string | null
  >;
  anchor: { day: string; root: string; count: number; sequenceRange: [number, number]; proof: string[] };
}

const bytes = (hex: string): number[] => [...Buffer.from(hex.slice(2), "hex")];

// `{ hashed: [keccak256(text)] }` gives the same digest, and leaves room for a deeper proof.
const raw = (text: string | null): Types["strField"] => ({ raw: [text ?? ""] });

function fields(record: Observation, contentHash: string): Types["observationFields"] {
  const { payment, response } = record;
  return {
    version: new BN(record.version),
    id: raw(record.id),
    sequence: new BN(record.observer.sequence),
    verdict: VERDICTS[record.verdict.code],
    network: raw(payment.network),
    resourceUrl: raw(record.resourceUrl),
    payer: raw(payment.payer),
    payTo: raw(payment.payTo),
    asset: raw(payment.asset),
    amount: raw(payment.amount),
    transaction: raw(payment.transaction),
    httpStatus: new BN(response.status ?? 0),
    responseHash: raw(response.responseHash),
    responseHashAlg: raw(response.responseHashAlg),
    responseHashEncoding: raw(response.responseHashEncoding),
    issuedAt: new BN(record.issuedAt),
    contentHash: bytes(contentHash),
  };
}

async function main(file: string, contentHash: string): Promise<void> {
  const program = new Program<ObservationRoots>(idl, AnchorProvider.env());
  const record: Observation = JSON.parse(readFileSync(file, "utf8"));
  const { root, count, sequenceRange, proof } = record.anchor;
  const day = Number(record.anchor.day.replaceAll("-", ""));
  const seeds = [Buffer.from("root"), new BN(day).toArrayLike(Buffer, "le", 4)];
  const [dayRoot] = web3.PublicKey.findProgramAddressSync(seeds, program.programId);

  if (!(await program.account.dayRoot.fetchNullable(dayRoot))) {
    await program.methods
      .postRoot({
        day,
        root: bytes(root),
        count,
        seqStart: new BN(sequenceRange[0]),
        seqEnd: new BN(sequenceRange[1]),
        observer: bytes(record.observer.address),
      })
      .accountsPartial({ dayRoot })
      .rpc();
  }

  const result: Types["verifyResult"] = await program.methods
    .verify(day, fields(record, contentHash), proof.map(bytes))
    .accounts({ dayRoot })
    .view();
  const digest = Buffer.from(result.digest).toString("hex");
  console.log(`${result.day} ${result.sequence} ${Object.keys(result.verdict)} 0x${digest}`);
}

const [file = "", contentHash = ""] = process.argv.slice(2);
void main(file, contentHash);
