// What `anchor migrate` runs after a deployment: it names the first posting key, which is
// POSTING_KEY or else the provider's wallet. The wallet must be the upgrade authority.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type AnchorProvider, Program, web3 } from "@anchor-lang/core";
import type { ObservationRoots } from "../idl/observation_roots.ts";
import idl from "../idl/observation_roots.json";

const LOADER = new web3.PublicKey("BPFLoaderUpgradeab1e11111111111111111111111");

/** `anchor keys sync` writes the address into the program's source, and leaves the IDL in `idl/` alone. */
function declaredAddress(): string {
  const source = readFileSync(join(__dirname, "../programs/observation-roots/src/lib.rs"), "utf8");
  const address = /^declare_id!\("(\w+)"\)/m.exec(source)?.[1];
  if (address === undefined) {
    throw new Error("the program's lib.rs has no declare_id!");
  }
  return address;
}

module.exports = async function initialize(provider: AnchorProvider): Promise<void> {
  const address = declaredAddress();
  const program = new Program<ObservationRoots>({ ...idl, address }, provider);
  const postingKey = new web3.PublicKey(process.env.POSTING_KEY ?? provider.publicKey);
  const [config] = web3.PublicKey.findProgramAddressSync([Buffer.from("config")], program.programId);
  const [programData] = web3.PublicKey.findProgramAddressSync([program.programId.toBuffer()], LOADER);

  const found = await program.account.config.fetchNullable(config);
  if (!found) {
    await program.methods
      .initialize(postingKey)
      .accountsPartial({ config, program: program.programId, programData })
      .rpc({ commitment: "finalized", preflightCommitment: "confirmed" });
  } else if (!found.authority.equals(postingKey)) {
    throw new Error(`${address} is already initialized, with posting key ${found.authority}`);
  }
  console.log(`the posting key of ${address} is ${postingKey}`);
};
