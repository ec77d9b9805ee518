// The page takes what people paste, and keeps their work.

import { expect } from "@playwright/test";
import { test } from "./support/visitor.js";
import { DAYS, SHOPPER, idOf, shopTransaction } from "./support/world.js";

test("one box takes whatever is pasted", async ({ world, visitor, page }) => {
  const shop = await world.publishShop();
  const record = (sequence: number): string => world.read(`shop/public/${DAYS[0]}/${idOf(DAYS[0], sequence)}.json`);
  await page.goto(shop);
  await expect(page.locator("textarea[name=text]")).toHaveAttribute("autocapitalize", "none");
  for (const [text, answer] of [
    [`"${shopTransaction(1)}".`, /genuine/],
    [`https://explorer.example/tx/${shopTransaction(2)}?tab=logs`, /genuine/],
    [`${shop}${DAYS[0]}/${idOf(DAYS[0], 1)}.json`, /genuine/],
    ["https://shop.example/a_b#search", /shop.example: 180/],
    ["https://elsewhere.example/verify.html#find=shop.example", /shop.example: 180/],
    [`Transaction ${shopTransaction(4)} on eip155:8453`, /genuine/],
    [`${world.url}openapi.json`, /127.0.0.1: no purchase was found/],
    [shop, "The search could not be made"],
    [SHOPPER, /0x1+: 180/],
    [record(1) + record(2), /2 purchases, for 0.002 USDC in all/],
  ] as const) {
    await visitor.paste(text);
    await visitor.reads(answer);
    await visitor.press("Check another");
  }
});

test("a reload, a shared address and Back all give the same result, and the list keeps its row", async ({ world, visitor, page }) => {
  await page.goto(await world.publishShop());
  await page.getByText("Where and when to search").click();
  await page.getByLabel("First day").fill(DAYS[1]);
  await visitor.paste("shop.example");
  await visitor.reads("shop.example: 120 public purchases");
  await expect(page).toHaveTitle(/^shop.example: 120/);
  await page.reload();
  await visitor.reads("shop.example: 120 public purchases");

  await visitor.press("Show more");
  await expect(page.locator(".purchases li:nth-child(51) button")).toBeFocused();
  const row = page.locator(".purchases li:nth-child(90) button");
  await row.click();
  await visitor.reads(/genuine/);
  const calls = visitor.calls.length;
  await visitor.press("Back to the list");
  await expect(row).toBeFocused();
  await expect(row).toBeInViewport();
  expect(visitor.calls).toHaveLength(calls);

  await visitor.press("Check another");
  await expect(page.locator("textarea[name=text]")).toHaveValue("shop.example");
  await expect(page.getByLabel("First day")).toHaveValue(DAYS[1]);

  await page.goto(`${world.url}#find=news.example`);
  await page.getByRole("radio", { name: "Not delivered" }).check();
  await page.reload();
  await expect(page.locator(".purchases .pill")).toHaveText(Array(3).fill("Not delivered"));
});

test("an audit stays through a search elsewhere and through nodes that have not changed", async ({ world, visitor, page, servers }) => {
  const host = await servers.host(world.url);
  await page.goto(world.url);
  await visitor.audit(host.url);
  await visitor.reads("No fault was found");
  await expect(page.locator(".view")).toBeFocused();
  const requests = host.requests.length;
  await visitor.press("Change");
  await visitor.press("Use these nodes");
  await expect(page.getByRole("dialog")).toBeHidden();
  await visitor.press("Check");
  await visitor.paste("news.example");
  await visitor.reads(/6 public purchases/);
  await visitor.press("Audit");
  await visitor.reads("No fault was found");
  expect(host.requests).toHaveLength(requests);
  await visitor.press("Audit again");
  await expect(page.getByLabel("public folder")).toHaveValue(host.url);

  await page.getByLabel("public folder").fill(`${host.url}?token=secret`);
  await page.getByLabel("Also look up").check();
  await visitor.press("Start the audit");
  await expect(visitor.result).toBeVisible();
  expect(page.url()).not.toContain("secret");
  await page.goBack();
  await expect(page.getByLabel("Also look up")).toBeChecked();
  expect(page.url()).not.toContain("secret");
});

test("going back past an agreement undoes it, and a link's folder is not read without one", async ({ world, visitor, page, servers }) => {
  const host = await servers.start((_, response) => response.end(world.read("stranger.json")));
  await page.goto(`${world.url}#${new URLSearchParams({ deployment: host.url })}`);
  await visitor.press("Agree to the change");
  await expect(visitor.trustBar).toContainText("“stranger”");
  await page.goBack();
  await visitor.press("Keep my settings");
  await expect(visitor.trustBar).toContainText("“acme”");

  const folder = await servers.host(world.url);
  await page.goto(`${world.url}#${new URLSearchParams({ record: world.read(world.files.delivered), in: folder.url })}`);
  await visitor.press("Check another");
  await visitor.paste("news.example");
  await visitor.reads(/6 public purchases/);
  await page.goto(`${world.url}#${new URLSearchParams({ audit: "run", in: folder.url })}`);
  await visitor.press("Keep my settings");
  await visitor.reads("No fault was found");
  expect(folder.requests).toEqual([]);
});

test("nodes are taken as people type them, and can be reset", async ({ world, visitor, page, servers }) => {
  const nodes = [await servers.node(world.node), await servers.node(world.node)];
  await page.goto(`${world.url}#find=${idOf(DAYS[0], 1)}`);
  await visitor.useNodes(nodes.map(({ url }) => new URL(url).host).join(","));
  await expect.poll(() => nodes.every(({ requests }) => requests.length > 0)).toBe(true);
  await visitor.reads("This record is genuine");

  await page.setViewportSize({ width: 320, height: 400 });
  await visitor.press("Change");
  await page.getByLabel("Solana node").fill("ftp://node.example");
  await visitor.press("Use these nodes");
  await expect(page.getByRole("alert")).toBeInViewport();
  await visitor.press("Close");
  await visitor.press("Change");
  await expect(page.getByLabel("Solana node")).toHaveValue(nodes.map(({ url }) => url.slice(0, -1)).join(" "));
  await visitor.press("Reset all");
  await expect(visitor.trustBar).toContainText(new URL(world.node).host);
});

test("a history keeps several requests in flight, and shows how far it is", async ({ world, visitor, page, servers }) => {
  const shop = await world.publishShop();
  const host = await servers.host(shop, (path) => path.includes(`${DAYS[1]}/obs_`));
  await page.goto(shop);
  await page.getByText("Where and when to search").click();
  await page.getByLabel("public folder").fill(host.url);
  await visitor.paste("shop.example");
  await expect(page.getByText("60 of 180 records checked")).toBeVisible();
  await expect.poll(() => host.requests.filter((request) => request.includes(`${DAYS[1]}/obs_`)).length).toBeGreaterThan(4);
});
