// The page on real purchases: the x402 client pays on anvil, and the job anchors in a sandbox or on the validator.

import { readFileSync } from "node:fs";
import { expect, mergeTests } from "@playwright/test";
import { Connection, Keypair, LAMPORTS_PER_SOL, SystemProgram, Transaction } from "@solana/web3.js";
import { wrapFetchWithPayment } from "@x402/fetch";
import { type Buyer, test as buying } from "./support/buyer.js";
import { startEvm } from "./support/evm.js";
import { openMarket } from "./support/market.js";
import { test as visiting } from "./support/visitor.js";

const VALIDATOR = process.env.TEST_VALIDATOR_URL;
const test = mergeTests(buying, visiting);

async function moveToValidator(buyer: Buyer, url: string): Promise<void> {
  const keyIn = (file: string): Keypair => Keypair.fromSecretKey(Uint8Array.from(JSON.parse(readFileSync(file, "utf8"))));
  const [funder, wallet] = [keyIn(process.env.TEST_VALIDATOR_PAYER ?? ""), keyIn(buyer.path("payer.json"))];
  const funding = SystemProgram.transfer({ fromPubkey: funder.publicKey, toPubkey: wallet.publicKey, lamports: LAMPORTS_PER_SOL });
  const node = new Connection(url, "finalized");
  await node.sendTransaction(new Transaction().add(funding), [funder]);
  await expect.poll(() => node.getBalance(wallet.publicKey)).toBe(LAMPORTS_PER_SOL);
  await buyer.run(`new . -u ${url} --contact https://buyer.example/ --name paying --move --send`);
}

test("real payments are found, confirmed and added up, and the withheld stand among them", async ({ buyer, recorder, servers, visitor, page }) => {
  const chain = await startEvm();
  try {
    const market = await openMarket(chain, servers);
    await buyer.setUpJob(chain);
    if (VALIDATOR) await moveToValidator(buyer, VALIDATOR);
    const pay = wrapFetchWithPayment(recorder.record(fetch, { dir: buyer.path("input") }), chain.client);
    for (let call = 0; call < 8; call++) await (await pay(`${market.url}${call % 4 === 3 ? "upfront-error" : "ok"}?city=Oslo`)).text();
    await market.idle();
    await chain.letPaymentsExpire();
    await buyer.run("run --send");
    const [first = "", , , failed = ""] = await chain.payments();
    const url = await buyer.serve("public");

    await page.goto(`${url}#find=${first}`);
    await visitor.reads("This record is genuine");
    await expect(page.locator("[data-check=payment]")).toContainText("Yes");

    await visitor.press("Check another");
    await visitor.paste(failed);
    await expect(visitor.result).toContainText("withholds 2 records");
    await visitor.press("Check another");
    await visitor.paste(market.url);
    await visitor.reads("127.0.0.1: 6 public purchases");
    await expect(page.locator(".counts li")).toHaveText(["6 Delivered", "2 Withheld, of any seller"]);
    await expect(page.locator(".advice h2")).toHaveText("The check says: unknown");

    await visitor.press("Audit");
    await page.getByLabel("Also look up").check();
    await visitor.press("Start the audit");
    await visitor.reads("No fault was found");
    await expect(page.locator(".answer")).toContainText("withholds 2. 6 of the 6 published were read intact. 6 of 6 payments confirmed");

    await buyer.run("notify 127.0.0.1 --letters letters --with all");
    const [disclosure = "", ...others] = buyer.files("letters", /obs_.*\.json$/);
    await visitor.press("Check");
    await visitor.press("Check another");
    await visitor.choose(...[disclosure, ...others].map((file) => buyer.path(file)));
    await visitor.reads("2 purchases, for 0.002 USDC in all");
    await expect(visitor.result.locator("[data-answer=genuine]")).toHaveCount(2);
    await visitor.press("Check another");
    await visitor.paste(buyer.read(disclosure).replace("city=Oslo", "city=Rome"));
    await visitor.reads("What came with this record does not belong to it");
  } finally {
    chain.stop();
  }
});
