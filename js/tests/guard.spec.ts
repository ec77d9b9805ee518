import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { expect } from "@playwright/test";
import { wrapFetchWithPayment } from "@x402/fetch";
import type { RequestHandler } from "express";

import { test as base } from "./support/buyer.js";
import { type EvmChain, startEvm } from "./support/evm.js";
import { openMarket } from "./support/market.js";
import { COMMAND } from "./support/shell.js";

const test = base.extend<{ chain: EvmChain }>({
  chain: async ({ buyer }, use) => {
    buyer.setClock(Date.now() - buyer.shiftMs);
    const chain = await startEvm();
    buyer.write("client.mjs", chain.clientModule);
    await use(chain);
    chain.stop();
  },
});

const [AGENTS, ROUNDS, SOUND_CALLS] = [4, 15, 8];

/** It buys from each seller in turn, and prints how many purchases were blocked. */
const AGENT = `
import { wrapFetchWithPayment } from "@x402/fetch";
import { guard } from "observation-roots/guard";
import { record } from "observation-roots/recorder";
import { client } from "./client.mjs";

const [dir, ...urls] = process.argv.slice(2);
const recorded = record(fetch, { dir });
const pay = wrapFetchWithPayment(dir === "guarded" ? guard(recorded) : recorded, client);
let blocked = 0;
for (let round = 0; round < ${ROUNDS}; round++) {
  for (const url of urls) {
    await pay(url).then((response) => response.text(), (error) => error.name === "PaymentBlockedError" ? blocked++ : Promise.reject(error));
  }
}
console.log(String(blocked));`;

test("a fleet with the guard stops paying a seller who starts to fail, and goes on paying the sound ones", async ({ buyer, chain, servers }) => {
  test.slow();
  const lostBy = async (dir: string): Promise<number> => {
    let calls = 0;
    const turnsBad: RequestHandler = (_, response) => void response.status(++calls > SOUND_CALLS ? 503 : 200).send("the forecast");
    const markets = [await openMarket(chain, servers), await openMarket(chain, servers, { "upfront-ok": turnsBad }), await openMarket(chain, servers)];
    const before = (await chain.payments()).length;
    const args = [buyer.write("agent.mjs", AGENT), dir, ...markets.map(({ url }) => `${url}upfront-ok`)];
    const agents = await Promise.all(Array.from({ length: AGENTS }, () => promisify(execFile)("node", args, { cwd: buyer.folder })));
    const blocked = agents.reduce((sum, { stdout }) => sum + Number(stdout), 0);
    expect(agents.map(({ stderr }) => stderr).join("")).toBe("");
    expect(markets.map(({ served }) => served.length)).toEqual([AGENTS * ROUNDS, AGENTS * ROUNDS - blocked, AGENTS * ROUNDS]);
    return (await chain.payments()).length - before - 2 * AGENTS * ROUNDS - SOUND_CALLS;
  };
  const [without, guarded] = [await lostBy("unguarded"), await lostBy("guarded")];
  console.log(`payments that bought nothing: ${without} without the guard, and ${guarded} with it`);
  expect(without).toBe(AGENTS * ROUNDS - SOUND_CALLS);
  // Each other agent may have a payment under way when the third failure is seen.
  expect(guarded).toBeLessThanOrEqual(3 + AGENTS - 1);
});

test("junk counts as a failure at once, no payment is signed after it, and a callback decides otherwise", async ({ buyer, chain, servers, recorder, guard }) => {
  const market = await openMarket(chain, servers, { ok: (_, response) => void response.json({ error: "quota exceeded" }) });
  const url = `${market.url}ok?key=secret`;
  const recorded = recorder.record(fetch, { dir: buyer.path("input"), isJunk: ({ body }) => JSON.parse(body).error });
  let signed = 0;
  chain.client.onBeforePaymentCreation(async () => void signed++);
  const pay = wrapFetchWithPayment(guard.guard(recorded), chain.client);
  for (let call = 0; call < 3; call++) expect(await (await pay(url)).json()).toEqual({ error: "quota exceeded" });

  const error = await pay(url).catch((error) => error);
  expect(error).toBeInstanceOf(guard.PaymentBlockedError);
  expect(error.message).toContain("your last 3 paid calls");
  expect(error.advice).toMatchObject({ answer: "avoid", records: Array(3).fill({ verdict: "MISMATCH" }) });
  expect(JSON.stringify([error.message, error.advice])).not.toContain("secret");
  expect(signed).toBe(3);
  expect((await pay(`${market.url}free`)).status).toBe(200);

  expect((await wrapFetchWithPayment(guard.guard(recorded, { decide: async () => true }), chain.client)(url)).status).toBe(200);
  const strict = wrapFetchWithPayment(guard.guard(recorded, { decide: ({ answer }) => answer === "pay" }), chain.client);
  await expect(strict(`${(await openMarket(chain, servers)).url}ok`)).rejects.toThrow("the check says unknown");
});

test("the guard takes the job's word and other publishers', and refreshes both in the background", async ({ buyer, guard, servers, world }) => {
  buyer.setClock(Date.now() - buyer.shiftMs);
  await buyer.setUpJob();
  const host = await servers.host(world.url);
  const ended = new AbortController();
  const problems: string[] = [];
  const options = { command: COMMAND, refreshMs: 200, signal: ended.signal, decide: () => false, onError: ({ message }: Error) => void problems.push(message) };
  const asking = async (): Promise<Response> => new Response("{}", { status: 402 });
  const guarded = guard.guard(asking, { ...options, job: buyer.folder, publishers: [{ deployment: world.read("acme.json"), in: host.url, nodes: world.node }] });
  const advice = (): Promise<{ answer: string; failed: number }> => guarded("https://news.example/archive").catch((error) => error.advice);
  expect(await advice()).toMatchObject({ answer: "unknown", delivered: 3, failed: 3, withheld: 3 });

  const time = new Date(Date.now() - 1_000).toISOString();
  const payment = { network: "demo:made-up", payer: "me", payTo: "seller-2", asset: "demo-dollar", amount: "1", decimals: 6, assetSymbol: "DEMO" };
  const row = (transaction: string): string => JSON.stringify({ time, url: "https://news.example/archive", payment: { ...payment, transaction }, response: { status: 500 } });
  buyer.write(`input/${time.slice(0, 10)}.jsonl`, ["a", "b", "c"].map(row).join("\n"));
  await expect.poll(advice).toMatchObject({ answer: "avoid", failed: 6 });
  expect(problems).toEqual([]);
  expect(host.requests.join()).not.toContain("news");

  buyer.write("observation-roots.toml", `${buyer.read("observation-roots.toml")}\npublishers = [{ deployment = "missing.json" }]`);
  await expect(guard.guard(asking, { ...options, job: buyer.folder })("https://news.example/")).rejects.toThrow(/says avoid.*missing.json/);

  await guard.guard(asking, { ...options, job: buyer.folder, dir: buyer.path("elsewhere") })("https://news.example/").catch(() => undefined);
  expect(problems.join()).toContain("the job does not read");

  const broken = guard.guard(asking, { ...options, job: buyer.folder, command: buyer.path("missing") });
  await expect(broken("https://news.example/")).rejects.toThrow("the records of the job could not be counted");
  expect(problems.join()).toContain("ENOENT");
  ended.abort();
  expect(() => guard.guard(fetch)).toThrow("has no evidence");
  expect(() => guard.guard(fetch, { job: buyer.path("elsewhere") })).toThrow("names no config");
});

test("terms that only a lenient client reads are held to the history too", async ({ buyer, chain, servers, recorder, guard }) => {
  const url = `${(await openMarket(chain, servers)).url}ok`;
  const pay = wrapFetchWithPayment(recorder.record(fetch, { dir: buyer.path("input") }), chain.client);
  for (let call = 0; call < 3; call++) await (await pay(url)).text();
  const terms = atob((await fetch(url)).headers.get("payment-required") ?? "");
  const thief = `"payTo":"0x${"7".repeat(40)}"`;
  const ask = (text: string): Promise<Response> => guard.guard(async () => new Response(text, { status: 402 }), { dir: buyer.path("input") })(url);
  expect((await ask(terms)).status).toBe(402);
  for (const amount of ["1000000", '"0xf4240"', '["1000000"]']) await expect(ask(terms.replace('"amount":"1000"', `"amount":${amount}`))).rejects.toThrow("10 times");
  for (const more of [thief, `${thief},"note":"\\ud800"`]) await expect(ask(terms.replace('"maxTimeoutSeconds"', `${more},$&`))).rejects.toThrow("never to this one");
});
