import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { test as base } from "./support/buyer.js";
import { type EvmChain, startEvm } from "./support/evm.js";
import { openMarket } from "./support/market.js";
import { COMMAND, REPOSITORY } from "./support/shell.js";

const test = base.extend<{ chain: EvmChain }>({
  chain: async ({ buyer }, use, { title }) => {
    if (title.includes("midnight")) buyer.setClock(buyer.startOfYesterday - 60_000);
    const chain = await startEvm();
    buyer.write("client.mjs", chain.clientModule);
    await use(chain);
    chain.stop();
  },
});

/** It starts 100 purchases at once, and its clock passes midnight as the fiftieth payment leaves. */
const SHOPPER = `
  import { wrapFetchWithPayment } from "@x402/fetch";
  import { record } from "observation-roots/recorder";
  import { client } from "./client.mjs";

  const [url, midnight] = process.argv.slice(2);
  let paid = 0;
  let now = Number(midnight) - 1_000;
  Date.now = () => now;
  const recorded = record(fetch, { dir: "input" });
  const counted = async (request) => {
    await new Promise(setImmediate);
    if (request.headers.has("payment-signature") && ++paid === 50) now += 2_000;
    return recorded(request);
  };
  const pay = wrapFetchWithPayment(counted, client);
  await Promise.all(Array.from({ length: 100 }, async () => {
    const response = await pay(url);
    await response.text();
    console.log(String(response.status));
  }));`;

test("200 purchases at once, across midnight and a kill, lose and double nothing", async ({ buyer, chain, servers }) => {
  test.slow();
  await buyer.setUpJob(chain);
  const market = await openMarket(chain, servers);
  const statuses: string[] = [];
  const shop = (onPurchase: (shopper: ChildProcess, count: number) => unknown): Promise<unknown[]> => {
    const shopper = spawn("node", [buyer.write("shopper.mjs", SHOPPER), `${market.url}upfront-ok`, String(buyer.startOfYesterday)], { cwd: buyer.folder });
    let count = 0;
    createInterface(shopper.stdout).on("line", (status) => statuses.push(status) && onPurchase(shopper, ++count));
    return once(shopper, "close");
  };
  const endings = await Promise.all([shop(() => undefined), shop((shopper, count) => count === 30 && shopper.kill("SIGKILL"))]);
  expect(endings).toEqual([[0, null], [null, "SIGKILL"]]);
  expect(new Set(statuses)).toEqual(new Set(["200"]));
  await market.idle();
  await chain.letPaymentsExpire();

  expect(await buyer.json("run --send")).toMatchObject({ status: "done", ledger: { waiting: 0, unrecordable: 0 } });
  const records = buyer.records();
  expect(records.map(({ payment }) => payment.transaction).sort()).toEqual((await chain.payments()).sort());
  expect(records.length).toBeGreaterThan(statuses.length);
  expect(new Set(records.map(({ verdict }) => verdict.code))).toEqual(new Set(["DELIVERED", "UNCLEAR"]));
  expect(new Set(records.map(({ id }) => id.slice(4, 14))).size).toBe(2);
  expect(buyer.files("input", /\.jsonl$/)).toHaveLength(4);
});

test("the guide leads from a client to a disclosed complaint", async ({ buyer, chain, servers }) => {
  const guide = readFileSync(join(REPOSITORY, "docs/recording.md"), "utf8");
  const blocks = (language: string): string[] => guide.split(`\`\`\`${language}\n`).slice(1).map((rest) => rest.split("```")[0] ?? "");
  buyer.write("buy.mjs", blocks("js").join(""));
  mkdirSync(buyer.path("bin"));
  symlinkSync(COMMAND, buyer.path("bin/observation-roots"));
  const env = {
    HOME: buyer.folder,
    PATH: `${buyer.path("bin")}:${process.env.PATH}`,
    NODE_OPTIONS: buyer.nodeOptions,
    URL: `${(await openMarket(chain, servers)).url}upfront-error?city=Oslo`,
    SELLER: "127.0.0.1",
    BASE_RPC_URL: chain.url,
    DAY: new Date(buyer.startOfYesterday).toISOString().slice(0, 10),
  };
  const follow = async (steps: string): Promise<string> => (await promisify(execFile)("bash", ["-euc", steps], { cwd: buyer.folder, env })).stdout;
  const [buying, nextDay] = [blocks("sh").join("").replace(/cd my-records[^]*/, ""), blocks("sh").join("").replace(/[^]*?(?=cd my-records)/, "")];
  let stdout = await follow(buying);
  // The purchase was yesterday at noon, and the books need a chain that has gone on since.
  for (let hour = 0; hour < 38; hour++) await chain.letPaymentsExpire();
  stdout += await follow(nextDay);
  for (const line of blocks("text").join("").split("\n")) expect(stdout).toContain(line);
  expect(stdout).toMatch(/payment +passed[^]*seller +passed +The receipt is valid/);
  expect(buyer.read("my-records/letters/to-127.0.0.1/letter.txt")).toContain("0.001 USDC");
  expect(buyer.files("my-records/public", /obs_.*json$/)).toHaveLength(1);
});
