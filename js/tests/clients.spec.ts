// One set of scenarios, under each real client.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { expect } from "@playwright/test";
import type { RequestHandler } from "express";

import { type Buyer, test } from "./support/buyer.js";
import { startEvm } from "./support/evm.js";
import { openMarket } from "./support/market.js";
import type { Servers } from "./support/servers.js";
import { PYTHON, REPOSITORY } from "./support/shell.js";
import { startTempo } from "./support/tempo.js";

const CLIENTS = ["js fetch", "js axios", "js mppx", "js mppx-push", "js mcp", "py httpx", "py requests", "py pympp", "py mcp"];

/** Each seller takes the money first. The buyer retries `flaky`, gives `slow` up, and is killed during `crash`. */
const SCENARIOS = [
  ["ok", "DELIVERED"],
  ["error", "NOT_DELIVERED"],
  ["cut", "NOT_DELIVERED"],
  ["cut-inside", "MISMATCH"],
  ["redirect", "DELIVERED"],
  ["slow", "UNCLEAR"],
  ["flaky", "NOT_DELIVERED"],
  ["flaky", "DELIVERED"],
  ["crash", "UNCLEAR"],
] as const;

function handlers(): Record<string, RequestHandler> {
  let calls = 0;
  const deliver: RequestHandler = (_, response) => void response.json({ high: 21 });
  const cut: RequestHandler = (request) => void request.socket.destroy();
  const all: Record<string, RequestHandler> = {
    ok: deliver,
    error: (_, response) => void response.status(500).send("the forecast is broken"),
    cut,
    // The stock middleware would hold a part of a body back.
    "cut-inside": (request) => void request.socket.end("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\nthe start"),
    redirect: (_, response) => response.redirect("/free"),
    slow: () => undefined,
    flaky: (...call) => (calls++ === 0 ? cut : deliver)(...call),
    crash: () => undefined,
    "split-cut": cut,
    "unpaid-cut": cut,
  };
  return Object.fromEntries(Object.entries(all).map(([name, handle]) => [`upfront-${name}`, handle]));
}

async function setUp(client: string, buyer: Buyer, servers: Servers) {
  buyer.setClock(Date.now() - buyer.shiftMs);
  const chain = client.includes("mpp") ? await startTempo() : await startEvm();
  const market = "openMarket" in chain ? await chain.openMarket(servers, handlers()) : await openMarket(chain, servers, handlers());
  await buyer.setUpJob(chain);
  const shop = (as: string, routes: string[], env: object = {}): ChildProcessWithoutNullStreams => {
    const [language, name = ""] = as.split(" ");
    const script = join(REPOSITORY, "js/tests/clients", language === "py" ? "buy.py" : "buy.mjs");
    const variables = { PATH: process.env.PATH, KEY: chain.buyerKey, NODE: chain.url, HTTPS_PROXY: "http://127.0.0.1:1", ...env };
    const child = spawn(language === "py" ? PYTHON : "node", [script, name, market.url, ...routes.map((route) => `upfront-${route}`)], { cwd: buyer.folder, env: variables });
    child.stderr.pipe(process.stderr);
    return child;
  };
  /** Runs the job on the next day, and holds its records to the chain. */
  const anchor = async (): Promise<void> => {
    for (let hour = 0; hour < 24; hour++) await chain.letPaymentsExpire();
    buyer.waitForTomorrow();
    expect(await buyer.json("run --send")).toMatchObject({ status: "done", ledger: { waiting: 0, unrecordable: 0 } });
    expect(buyer.records().map(({ payment }) => payment.transaction).sort()).toEqual((await chain.payments()).sort());
    const verified = await buyer.json<{ results: { checks: object[] }[] }>(`verify ${buyer.records().map(({ file }) => file).join(" ")}`);
    expect(verified).toMatchObject({ status: "verified" });
    for (const { checks } of verified.results) expect(checks).toContainEqual(expect.objectContaining({ name: "payment", outcome: "passed" }));
  };
  return { chain, market, shop, anchor };
}

for (const client of CLIENTS) {
  test(`under ${client}, each way in which a purchase can end gives its record`, async ({ buyer, servers }) => {
    const { chain, market, shop, anchor } = await setUp(client, buyer, servers);
    try {
      const shopper = shop(client, SCENARIOS.map(([route]) => route));
      const printed = text(shopper.stdout);
      await expect.poll(() => shopper.exitCode !== null || market.served.includes("upfront-crash"), { timeout: 120_000 }).toBe(true);
      shopper.kill("SIGKILL");
      await anchor();

      // A tool's result comes whole or not at all, and mppx follows no redirect of a paid call.
      const lost = client.endsWith("mcp") ? "cut-inside" : client.includes("mppx") ? "redirect" : "";
      const due = SCENARIOS.map(([route, verdict]) => [route, route === lost ? "NOT_DELIVERED" : verdict]);
      const records = buyer.records();
      expect(records.map(({ resourceUrl, verdict }) => [resourceUrl.split("upfront-")[1], verdict.code]), await printed).toEqual(due);
      expect(new Set(records.map(({ payment }) => payment.scheme))).toEqual(new Set([client.includes("mpp") ? "mpp-charge" : "x402-exact"]));
      expect(records.flatMap(({ scope }) => scope.doesNotProve)).not.toContain("payment-was-for-this-call");
      expect(await buyer.json("report")).toMatchObject({ status: "verified", totals: [{ spent: "9000", owed: lost === "redirect" ? "5000" : "4000" }], unrecorded: [], doubleCharges: [{}] });

      const recording = buyer.recording();
      expect(market.paymentHeaders.length).toBeGreaterThanOrEqual(SCENARIOS.length);
      for (const header of market.paymentHeaders) {
        const { payload, challenge } = JSON.parse(Buffer.from(header.replace("Payment ", ""), "base64").toString());
        for (const secret of [header, payload.signature?.slice(-100, -10), challenge?.id].filter(Boolean)) expect(recording).not.toContain(secret);
      }
    } finally {
      chain.stop();
    }
  });

  test(`under ${client}, the guard stops the fourth payment to a failing seller`, async ({ buyer, servers }) => {
    const { chain, shop } = await setUp(client, buyer, servers);
    try {
      const endings = (await text(shop(client, Array(5).fill("error"), { GUARD: "1" }).stdout)).trim().split("\n");
      expect(endings.map((ending) => ending === "blocked"), endings.join("\n")).toEqual([false, false, false, true, true]);
      expect(await chain.payments()).toHaveLength(3);
    } finally {
      chain.stop();
    }
  });
}

test("an MPP charge that was cut off is told from its twin that was never taken, and a split one is found", async ({ buyer, servers }) => {
  const { chain, shop, anchor } = await setUp("js mppx", buyer, servers);
  try {
    await text(shop("js mppx", ["unpaid-cut", "cut", "unpaid-cut", "split-cut"]).stdout);
    await anchor();
    expect(buyer.records().map(({ resourceUrl }) => resourceUrl.split("upfront-")[1])).toEqual(["cut", "split-cut"]);
    expect(await buyer.json("report")).toMatchObject({ status: "verified", totals: [{ spent: "2000" }], unrecorded: [] });
  } finally {
    chain.stop();
  }
});

test("a Python and a TypeScript process buy into one folder, one is killed, and nothing is lost or doubled", async ({ buyer, servers }) => {
  const { chain, market, shop, anchor } = await setUp("py httpx", buyer, servers);
  try {
    const [python, node] = [shop("py httpx", Array(60).fill("ok"), { AT_ONCE: "1" }), shop("js fetch", Array(40).fill("ok"))];
    let answers = 0;
    createInterface(python.stdout).on("line", () => ++answers === 15 && python.kill("SIGKILL"));
    expect(await Promise.all([once(python, "close"), text(node.stdout)])).toEqual([[null, "SIGKILL"], "answered\n".repeat(40)]);
    if ("idle" in market) await (market.idle as () => Promise<void>)();
    await anchor();
    expect(buyer.records().length).toBeGreaterThan(40 + answers);
    expect(buyer.files("input", /\.jsonl$/)).toHaveLength(2);
  } finally {
    chain.stop();
  }
});
