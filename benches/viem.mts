// Usage: viem.mts CHUNK
// Audits and builds the first records of a chunk with viem and canonicalize, and prints records a
// second. It checks no schema and writes no file, so it does less than the commands that it is set against.

import { readFileSync } from "node:fs";
import { type Hex, recoverAddress } from "viem";
import { generatePrivateKey, sign } from "viem/accounts";
import { type Observation, digest, leaf, node } from "../tests/interop/observation.mts";

const WARM_UP = 200;
const TIMED = 500;
const privateKey = generatePrivateKey();

async function audit(line: string): Promise<Hex> {
  const record: Observation = JSON.parse(line);
  const hash = digest(record);
  const signer = await recoverAddress({ hash, signature: record.signature?.signature ?? "0x" });
  if (signer !== record.observer.address) throw new Error(`${record.id} is not genuine`);
  return hash;
}

async function build(line: string): Promise<Hex> {
  const record: Observation = JSON.parse(line);
  const hash = digest(record);
  record.signature = { format: "eip712", signature: await sign({ hash, privateKey, to: "hex" }) };
  JSON.stringify(record);
  return hash;
}

async function rate(lines: string[], work: (line: string) => Promise<Hex>): Promise<number> {
  for (const line of lines.slice(0, WARM_UP)) await work(line);
  const start = performance.now();
  const leaves: Hex[] = [];
  for (const line of lines.slice(WARM_UP)) leaves.push(leaf(await work(line)));
  // As many hashes as a tree takes.
  leaves.reduce(node);
  return (1000 * leaves.length) / (performance.now() - start);
}

async function main(chunk: string): Promise<void> {
  const lines = readFileSync(chunk, "utf8").split("\n", WARM_UP + TIMED);
  console.log(JSON.stringify({ audit: await rate(lines, audit), build: await rate(lines, build) }));
}

void main(process.argv[2] ?? "");
