// Prints what the guard adds to a recorded purchase, which includes its reading of that purchase's events. The seller
// is on loopback and settles nothing, and has been bought from 5,000 times before.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { guard } from "observation-roots/guard";
import { record } from "observation-roots/recorder";

const EARLIER = 5_000;
const PURCHASES = 2_000;
const RUN = 50;

const hex = (bytes: number): string => `0x${randomBytes(bytes).toString("hex")}`;
const encoded = (message: object): string => btoa(JSON.stringify(message));
const payer = hex(20);
const accepted = { scheme: "exact", network: "eip155:8453", asset: hex(20), payTo: hex(20), amount: "1000", maxTimeoutSeconds: 300 };

const seller = createServer((request, response) => {
  const settlement = { success: true, network: accepted.network, payer, transaction: hex(32) };
  if (request.headers["payment-signature"]) response.writeHead(200, { "payment-response": encoded(settlement) }).end("ok");
  else response.writeHead(402, { "payment-required": encoded({ x402Version: 2, accepts: [accepted] }) }).end("{}");
});
await once(seller.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(seller.address() as AddressInfo).port}/`;

async function timePurchase(inner: typeof fetch): Promise<number> {
  const authorization = { from: payer, to: accepted.payTo, value: "1000", validAfter: "0", validBefore: "9999999999", nonce: hex(32) };
  const headers = { "payment-signature": encoded({ x402Version: 2, accepted, payload: { authorization } }) };
  const start = performance.now();
  await (await inner(new Request(url))).text();
  await (await inner(new Request(url, { headers }))).text();
  return performance.now() - start;
}

const folder = mkdtempSync(join(tmpdir(), "observation-roots-"));
const [recorded, inner] = [record(fetch, { dir: join(folder, "recorded") }), record(fetch, { dir: join(folder, "guarded") })];
for (let count = 0; count < EARLIER; count++) await timePurchase(inner);
let known = 0;
const guarded = guard(inner, { decide: ({ delivered }) => (known = delivered) > 0 });

const times: [number[], number[]] = [[], []];
// They take turns in long runs, so that the guard's reading of an event falls into its own time.
for (let round = 0; round < PURCHASES / RUN; round++) {
  for (let count = 0; count < RUN; count++) times[0].push(await timePurchase(recorded));
  for (let count = 0; count < RUN; count++) times[1].push(await timePurchase(guarded));
}
if (known < EARLIER) throw new Error(`the guard knows of only ${known} deliveries`);
const [without, within] = times.map((all) => [0.5, 0.99].map((share) => all.sort((a, b) => a - b)[PURCHASES * share]));
console.log(JSON.stringify({ recorded: without, guarded: within }));
seller.close().closeAllConnections();
rmSync(folder, { recursive: true });
