import { rmSync } from "node:fs";
import { expect } from "@playwright/test";
import { wrapFetchWithPayment } from "@x402/fetch";
import type { Verification } from "observation-roots";
import { type Buyer, type Recorder, test } from "./support/buyer.js";
import { startEvm } from "./support/evm.js";
import { type Chain, type Market, openMarket } from "./support/market.js";
import { startSolana } from "./support/solana.js";

const VALIDATOR = process.env.TEST_VALIDATOR_URL;
const NONE = null;
const GIVEN_UP = expect.stringMatching(/^UNCLEAR: Paid, and the buyer stopped waiting after \d+ seconds?, so/);

/** The route, what the buyer sees, and the record's verdict and reason. */
const ENDINGS = [
  ["ok?city=Oslo", 200, "DELIVERED: Paid, and received HTTP 200."],
  ["empty", 200, "NOT_DELIVERED: Paid, and received HTTP 200, with an empty body."],
  ["error", 500, NONE],
  ["upfront-error", 500, "NOT_DELIVERED: Paid, and received HTTP 500."],
  ["redirect", 200, "DELIVERED: Paid, and received HTTP 200 after a redirect."],
  ["redirect?manual", 302, "NOT_DELIVERED: Paid, and received HTTP 302."],
  ["cut", "TypeError", NONE],
  ["upfront-cut", "TypeError", "NOT_DELIVERED: Paid, and received no answer: the connection was cut."],
  ["refused", 402, NONE],
  ["unsettled", 402, NONE],
  ["pending", 402, "NOT_DELIVERED: Paid, and received HTTP 402."],
  ["pending-unsent", 402, NONE],
  ["ok?unread", 200, "DELIVERED: Paid, and received HTTP 200, whose body the buyer did not read to its end."],
  ["upfront-slow", "AbortError", GIVEN_UP],
  ["upfront-hang", "AbortError", GIVEN_UP],
] as const;

async function buy(recorded: typeof fetch, chain: Chain, route: string, market: Market, buyer: Buyer): Promise<number | string> {
  const patience = new AbortController();
  // The client clones each request, and on Node.js 20 a clone loses its signal at the next garbage collection.
  const pay = wrapFetchWithPayment((request) => recorded(request, { signal: patience.signal }), chain.client);
  const headers = { cookie: "session=private-cookie", authorization: "Bearer private-token" };
  const buying = pay(market.url + route, { headers, redirect: route.endsWith("manual") ? "manual" : "follow" });
  const seen = buying.then(
    async (response) => {
      if (!route.endsWith("unread")) await response.text();
      return response.status;
    },
    (error: Error) => error.name,
  );
  if (route === "upfront-hang") await expect.poll(() => buyer.recording()).toContain("x402-overdue");
  if (route === "upfront-hang" || route === "upfront-slow") {
    await expect.poll(() => market.served).toContain(route);
    patience.abort();
  }
  return seen;
}

async function checkEveryEnding(chain: Chain, market: Market, buyer: Buyer, { record }: Recorder): Promise<void> {
  await buyer.setUpJob();
  const recorded = record(fetch, { dir: buyer.path("input") });
  for (const [route, seen] of ENDINGS) expect(await buy(recorded, chain, route, market, buyer), route).toBe(seen);
  await market.idle();
  expectNothingSpendable(buyer.recording(), market);

  const { ledger } = await buyer.json<{ ledger: { entries: { reason: string }[] } }>("status");
  expect(ledger.entries.filter(({ reason }) => reason.includes("payment_rpcs")).length).toBeGreaterThan(0);
  buyer.useNodeOf(chain);
  await chain.letPaymentsExpire();
  expect(await buyer.json("run --send")).toMatchObject({ status: "done", ledger: { anchored: 10, waiting: 0, unpaid: 5, unrecordable: 0 } });

  const records = buyer.records();
  expect(records.map(({ verdict }) => `${verdict.code}: ${verdict.reason}`)).toEqual(ENDINGS.flatMap(([, , verdict]) => verdict ?? []));
  expect(records.map(({ payment }) => payment.transaction).sort()).toEqual((await chain.payments()).sort());
  expect(records[0]?.verdict.checks.sellerReceiptValid).toBe(true);
  const files = records.map(({ file }) => file).join(" ");
  const { results } = await buyer.json<{ results: Verification[] }>(`verify ${files} --deployment deployment.json --payment-rpc ${chain.network}=${chain.url}`);
  const outcomes = results.map(({ status, checks }) => [status, checks.find(({ name }) => name === "payment")?.outcome]);
  expect(outcomes).toEqual(records.map(() => ["verified", "passed"]));

  rmSync(buyer.path("work"), { recursive: true });
  await buyer.run("run --send");
  expect(buyer.records()).toEqual(records);
}

function expectNothingSpendable(recording: string, { paymentHeaders }: Market): void {
  expect(recording).not.toContain("private-");
  expect(paymentHeaders.length).toBeGreaterThanOrEqual(ENDINGS.length);
  for (const header of paymentHeaders) {
    const { signature, transaction } = JSON.parse(atob(header)).payload;
    expect(recording).not.toContain(header);
    // On Solana this part of the base64 lies inside the buyer's signature.
    expect(recording).not.toContain(signature ?? transaction.slice(90, 160));
  }
}

test("on EVM, each way that a purchase can end gives a record only if it was paid", async ({ buyer, recorder, servers }) => {
  const chain = await startEvm();
  await checkEveryEnding(chain, await openMarket(chain, servers), buyer, recorder).finally(chain.stop);
});

test("on Solana, each way that a purchase can end gives a record only if it was paid", async ({ buyer, recorder, servers }) => {
  test.skip(!VALIDATOR, "the tests on Agave run this");
  test.slow();
  const chain = await startSolana(VALIDATOR ?? "", servers, buyer.shiftMs);
  await checkEveryEnding(chain, await openMarket(chain, servers), buyer, recorder);
});

test("a payment that may still be made stays listed, and is closed once it has expired", async ({ buyer, recorder, servers }) => {
  const chain = await startEvm();
  try {
    await buyer.setUpJob(chain);
    const pay = wrapFetchWithPayment(recorder.record(fetch, { dir: buyer.path("input") }), chain.client);
    await expect(pay(`${(await openMarket(chain, servers)).url}cut?key=private`)).rejects.toThrow();
    const open = { url: expect.stringMatching(/\/cut$/), reason: "its payment is not final, and has not expired" };
    expect(await buyer.json("status")).toMatchObject({ ledger: { entries: [open] } });
    await chain.letPaymentsExpire();
    expect(await buyer.json("run --send")).toMatchObject({ status: "done", ledger: { waiting: 0, unpaid: 1 } });
    expect(buyer.records()).toEqual([]);
  } finally {
    chain.stop();
  }
});
