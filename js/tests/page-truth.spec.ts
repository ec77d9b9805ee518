// The page must not say what the command would not.

import { cpSync } from "node:fs";
import { expect } from "@playwright/test";
import { test } from "./support/visitor.js";
import { DAYS, idOf, shopTransaction } from "./support/world.js";

test("a file that is misnamed, empty or cut is refused in plain words, and an altered one has nobody behind it", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await expect(visitor.trustBar).toBeVisible();
  const record = world.read(world.files.delivered);
  for (const [name, text, reason] of [
    [`${idOf(DAYS[0], 3)}.json`, record, `${idOf(DAYS[0], 3)} was asked for, and this is ${idOf(DAYS[0], 1)}`],
    [`${idOf(DAYS[0], 1)}.json`, "", "it is empty"],
    [`${idOf(DAYS[0], 1)}.json`, record.slice(0, 200), "it breaks off"],
  ] as const) {
    await visitor.drop(name, text);
    await expect(visitor.result).toContainText(reason);
    await visitor.reads("This could not be read as a record");
  }
  await visitor.drop("altered.json", world.read(world.files.altered));
  await visitor.reads("This record has been altered");
  await expect(page.locator("[data-check=retraction]")).toHaveCount(0);
  await visitor.drop("stranger.json", world.read(world.files.stranger));
  await visitor.reads("The signer is not known");
  await expect(page.locator("[data-check=retraction]")).toHaveCount(0);
});

test("a record that is lost, or on a host that is down, is not called withheld or unknown", async ({ world, visitor, page, servers }) => {
  let status: number | undefined = 404;
  const host = await servers.faultyHost(world.url, (path) => (path.includes("obs_") ? status : undefined));
  await page.goto(world.url);
  await page.getByText("Where and when to search").click();
  await page.getByLabel("public folder").fill(`${host.url}verify.html#find=x`);
  await visitor.paste(idOf(DAYS[0], 1));
  await visitor.reads("A file is listed, and is not there");
  expect(await world.json(`find ${idOf(DAYS[0], 1)} --in ${host.url} --deployment acme.json --offline`)).toMatchObject({ absence: "lost", withheld: 0 });

  status = 503;
  await visitor.press("Check another");
  await visitor.paste(`payment-${DAYS[0]}-0`);
  await visitor.reads("The search could not be made");
  status = undefined;
  await visitor.press("Try again");
  await visitor.reads("This record is genuine");
});

test("a seller whose failures are withheld gets no endorsement, and its page has the command's check", async ({ world, visitor, page }) => {
  const shop = await world.publishShop();
  await page.goto(`${shop}#find=shop.example`);
  await visitor.reads("shop.example: 180 public purchases");
  await expect(page.locator(".counts li")).toHaveText(["180 Delivered", "60 Withheld, of any seller"]);
  await expect(page.locator(".chart .withheld")).toHaveCount(3);
  await expect(visitor.result.locator(".good")).toHaveCount(0);
  const { answer, reasons } = await world.json<{ answer: string; reasons: { detail: string }[] }>(`check shop.example --in ${shop} --deployment shop.json`);
  await expect(page.locator(".advice h2")).toHaveText(`The check says: ${answer}`);
  await expect(page.locator(".advice")).toContainText("60 in all, to be its failures");
  await expect(page.locator(".reasons li")).toHaveText(reasons.map(({ detail }) => detail));
  await visitor.looksAt("seller");
});

test("a seller who has failed every call in public gets no endorsement either", async ({ world, visitor, page }) => {
  cpSync(world.path("work"), world.path("told/work"), { recursive: true, filter: (path) => !path.includes(DAYS[3]) });
  world.write("told/public/notified.json", world.read("public/notified.json").replace("news.example", "maps.example"));
  await world.run("publish --dir told/work --out told/public --deployment acme.json -k payer.json");
  await page.goto(`${await world.serve("told/public --deployment acme.json")}#find=maps.example`);
  await visitor.reads("maps.example: 3 public purchases");
  await expect(page.locator(".counts li").first()).toHaveText("3 Not delivered");
  await expect(page.locator(".advice h2")).not.toHaveText(/pay/);
  await expect(visitor.result.locator(".good")).toHaveCount(0);
});

test("an audit counts records, and says how many it has read and how many payments it has confirmed", async ({ world, visitor, page, servers }) => {
  const shop = await world.publishShop();
  await page.goto(shop);
  await visitor.audit((await servers.faultyHost(shop, (path) => (path.includes("obs_") && !path.includes(DAYS[0]) ? 403 : undefined))).url);
  await visitor.reads("The audit could not check everything");
  await expect(page.locator(".answer")).toContainText(/“shop”.*withholds 60\. 60 of the 180 published were read/);
  await expect(page.locator(".finding", { hasText: "withheld" }).locator(".count")).toHaveText("60 records");
  await expect(page.locator(".finding", { hasText: "could not be read" }).locator("li")).toHaveCount(1);

  await page.goto(`${shop}#audit=run&payments=on`);
  await expect(page.locator(".answer")).toContainText("0 of 180 payments confirmed");
  await expect(page.locator(".finding", { hasText: "could not be read" }).locator("li")).toHaveText([/and 179 more/]);

  await page.goto(`${world.url}#audit=run&payments=on`);
  await visitor.reads("No fault was found, but not every payment is confirmed");
  await page.getByRole("link", { name: `${DAYS[0]}: no fault` }).click();
  await expect(page.locator(`[id="${DAYS[0]}"]`)).toBeFocused();
});

test("a printed report has its folded parts too", { tag: "@chromium" }, async ({ world, visitor, page }) => {
  await page.goto(`${world.url}#audit=run`);
  await visitor.reads("No fault was found");
  await page.emulateMedia({ media: "print" });
  expect(await page.locator(".finding:not([open]) li").first().evaluate((line) => line.checkVisibility())).toBe(true);
});

test("a payment on a chain with no node says so, and leads to that node's field", async ({ world, visitor, page }) => {
  await page.goto(`${await world.publishShop()}#find=${shopTransaction(0)}`);
  await expect(visitor.result.locator(".answer")).toContainText("made on Base, and no node is set");
  await expect(visitor.result.locator(".answer")).not.toContainText("forget");
  await expect(visitor.result.locator(".story > .facts")).toContainText(new RegExp(`${idOf(DAYS[0], 1)}.*shop.example.*${shopTransaction(0)}`));
  await visitor.press("Set a node for Base");
  await expect(page.locator("[name=paymentNodes]")).toBeFocused();
  await expect(page.locator("[name=paymentNodes]")).toHaveValue("eip155:8453=");
});
