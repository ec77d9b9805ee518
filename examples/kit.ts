// Asks the program about a record by simulation, with @solana/kit. It needs no key and pays nothing.
//
//   npx tsx examples/kit.ts RECORD DEPLOYMENT NODE_URL

import { readFileSync } from "node:fs";
import * as kit from "@solana/kit";
import { callerArguments, readDeployment } from "observation-roots";
import * as roots from "observation-roots/kit";

async function main(recordFile: string, deploymentFile: string, url: string): Promise<void> {
  const deployment = await readDeployment(readFileSync(deploymentFile));
  const { account, day, encoded, proof } = await callerArguments(readFileSync(recordFile), { deployment });

  // `encoded` has the day's four bytes, and then the fields.
  const fields = roots.getObservationFieldsDecoder().decode(encoded, 4);
  const claim = { day, fields, proof: proof.map((step) => Uint8Array.from(step)) };
  const program = { programAddress: kit.address(deployment.program) };
  const instruction = deployment.log
    ? roots.getVerifyInLogInstruction({ ...claim, log: kit.address(deployment.log), logDay: kit.address(account) }, program)
    : roots.getVerifyInstruction({ ...claim, dayRoot: kit.address(account) }, program);

  const rpc = kit.createSolanaRpc(url);
  const { value: lifetime } = await rpc.getLatestBlockhash().send();
  // A simulation needs the address of a funded wallet, and the publisher's will do.
  const feePayer = kit.address(deployment.memoSigners[0] ?? "");
  const transaction = kit.pipe(
    kit.createTransactionMessage({ version: 0 }),
    (message) => kit.setTransactionMessageFeePayer(feePayer, message),
    (message) => kit.setTransactionMessageLifetimeUsingBlockhash(lifetime, message),
    (message) => kit.appendTransactionMessageInstruction(instruction, message),
    kit.compileTransaction,
    kit.getBase64EncodedWireTransaction,
  );
  const { value } = await rpc.simulateTransaction(transaction, { encoding: "base64", commitment: "confirmed" }).send();
  if (value.err || !value.returnData) throw new Error(`the program did not pass it:\n${value.logs?.join("\n")}`);

  const result = roots.getVerifyResultDecoder().decode(Buffer.from(value.returnData.data[0], "base64"));
  console.log(`${result.day} ${result.sequence} ${roots.Verdict[result.verdict]}, in ${value.unitsConsumed} compute units`);
}

void main(process.argv[2] ?? "", process.argv[3] ?? "", process.argv[4] ?? "");
