// Prints what the recorder adds to a purchase, and the memory that a 1 GB response takes. The seller is on
// loopback and settles nothing, so that the recorder's share is not lost in a chain's time.

import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { record } from "observation-roots/recorder";

const PURCHASES = 1_000;
const MEGABYTE = Buffer.alloc(1_000_000, "x");
const dir = mkdtempSync(join(tmpdir(), "observation-roots-"));
const recorded = record(fetch, { dir });

const accepted = { scheme: "exact", network: "eip155:8453", asset: "a".repeat(42), payTo: "b".repeat(42), amount: "1000", maxTimeoutSeconds: 300 };
const extensions = { "offer-receipt": { info: { offers: ["c".repeat(600)] } } };
const headers = { "payment-signature": btoa(JSON.stringify({ accepted, extensions, payload: { authorization: { nonce: "d".repeat(66) } } })) };

const seller = createServer((request, response) => {
  const megabytes = Number(request.url?.slice(1));
  if (!request.headers["payment-signature"]) response.writeHead(402, { "payment-required": "e".repeat(1_500) }).end("{}");
  else if (megabytes > 0) Readable.from(Array(megabytes).fill(MEGABYTE)).pipe(response);
  else response.writeHead(200, { "payment-response": "f".repeat(900) }).end(MEGABYTE.subarray(0, 2_000));
});
await once(seller.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(seller.address() as AddressInfo).port}/`;

async function purchase(inner: typeof fetch): Promise<void> {
  await (await inner(new Request(url))).text();
  await (await inner(new Request(url, { headers }))).text();
}

async function milliseconds(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function peakMegabytes(megabytes: number): Promise<number> {
  let [bytes, peak] = [0, 0];
  const reader = (await recorded(url + megabytes, { headers })).body?.getReader();
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    bytes += chunk.value.length;
    peak = Math.max(peak, process.memoryUsage.rss());
  }
  if (bytes !== megabytes * MEGABYTE.length) throw new Error(`only ${bytes} bytes came`);
  return peak / 1e6;
}

const probe = await open(join(dir, "probe"), "a");
const rounds: number[][] = [];
for (let round = 0; round < PURCHASES; round++) {
  const times = [await milliseconds(() => purchase(fetch)), await milliseconds(() => purchase(recorded))];
  appendFileSync(probe.fd, MEGABYTE.subarray(0, 1_500));
  rounds.push([...times, await milliseconds(() => probe.sync())]);
}
const median = (column: number): number => rounds.map((round) => round[column] ?? NaN).sort((a, b) => a - b)[PURCHASES / 2] ?? NaN;
const memory = { small: await peakMegabytes(200), large: await peakMegabytes(1_000) };
console.log(JSON.stringify({ plain: median(0), recorded: median(1), sync: median(2), ...memory }));

await probe.close();
seller.close().closeAllConnections();
rmSync(dir, { recursive: true });
