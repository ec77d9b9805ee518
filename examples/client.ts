// Posts the root that a record names, then verifies the record by simulation.
//
//   ANCHOR_PROVIDER_URL=… ANCHOR_WALLET=posting-key.json npx tsx examples/client.ts RECORD [DEPLOYMENT]
//
// A root is permanent, so try this on a local validator.

import { readFileSync } from "node:fs";
import { AnchorProvider, BN, type IdlTypes, Program } from "@anchor-lang/core";
import { callerArguments } from "observation-roots";
import type { ObservationRoots } from "../idl/observation_roots.ts";
import idl from "../idl/observation_roots.json";

interface Anchor {
  root: string;
  count: number;
  sequenceRange: [number, number];
  observerAddress: string;
}

const bytes = (hex: string): number[] => [...Buffer.from(hex.slice(2), "hex")];

async function main(file: string, deploymentFile: string | undefined): Promise<void> {
  const program = new Program<ObservationRoots>(idl, AnchorProvider.env());
  const record = readFileSync(file, "utf8");
  // Only a record of vet402 needs no deployment file.
  const deployment = deploymentFile && readFileSync(deploymentFile);
  const { account: dayRoot, day, fields, proof } = await callerArguments(record, { deployment });

  if (!(await program.account.dayRoot.fetchNullable(dayRoot))) {
    const { root, count, sequenceRange, observerAddress }: Anchor = JSON.parse(record).anchor;
    await program.methods
      .postRoot({
        day,
        root: bytes(root),
        count,
        seqStart: new BN(sequenceRange[0]),
        seqEnd: new BN(sequenceRange[1]),
        observer: bytes(observerAddress),
      })
      .accountsPartial({ dayRoot })
      .rpc();
  }

  const numbers = {
    version: new BN(fields.version),
    sequence: new BN(fields.sequence),
    httpStatus: new BN(fields.httpStatus),
    issuedAt: new BN(fields.issuedAt),
  };
  const result: IdlTypes<ObservationRoots>["verifyResult"] = await program.methods
    .verify(day, { ...fields, ...numbers }, proof)
    .accounts({ dayRoot })
    .view();
  const digest = Buffer.from(result.digest).toString("hex");
  console.log(`${result.day} ${result.sequence} ${Object.keys(result.verdict)} 0x${digest}`);
}

void main(process.argv[2] ?? "", process.argv[3]);
