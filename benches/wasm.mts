// Usage: wasm.mts FOLDER PACKAGE
// Checks the published records in a publisher's folder with the npm package, offline, and prints records
// a second: in one audit, and with a call for each. Files come from the disk instead of a host.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Fetch } from "observation-roots";

const SINGLE_CALLS = 2_000;
const [folder = "", library = ""] = process.argv.slice(2);
const { audit, verify }: typeof import("observation-roots") = await import(pathToFileURL(library).href);
const deployment = readFileSync(join(folder, "deployment.json"));

const fromDisk: Fetch = async (url) => {
  const file = join(folder, "public", new URL(url).pathname);
  return existsSync(file) ? new Response(readFileSync(file)) : new Response(null, { status: 404 });
};

async function auditAll(): Promise<number> {
  const result = await audit("http://127.0.0.1/", { deployment, offline: true, fetch: fromDisk });
  if ("error" in result || result.status !== "consistent") throw new Error(JSON.stringify(result));
  return result.days.reduce((sum, day) => sum + day.published, 0);
}

async function verifyEach(): Promise<number> {
  const record = readFileSync(join(folder, "record.json"));
  for (let call = 0; call < SINGLE_CALLS; call++) {
    const result = await verify(record, { deployment, offline: true });
    if (result.status !== "consistent") throw new Error(JSON.stringify(result));
  }
  return SINGLE_CALLS;
}

async function rate(work: () => Promise<number>): Promise<number> {
  const start = performance.now();
  return (1000 * (await work())) / (performance.now() - start);
}

await verifyEach();
console.log(JSON.stringify({ audit: await rate(auditAll), verify: await rate(verifyEach) }));
