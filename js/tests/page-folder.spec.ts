import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { test } from "./support/visitor.js";
import { DAYS, idOf } from "./support/world.js";

test("it finds a packed purchase, and says what finding nothing means", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await visitor.paste(` payment-${DAYS[1]}-1 `);
  await visitor.reads("This record is genuine");
  await expect(visitor.result).toContainText(idOf(DAYS[1], 7));

  await visitor.press("Check another");
  await visitor.paste(`payment-${DAYS[1]}-3`);
  await visitor.reads("No such record was found");
  await expect(visitor.result).toContainText("withholds 3 records");
  await visitor.looksAt("not-found");
});

test("a seller's history stands beside what is withheld", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await visitor.paste("https://news.example/anything");
  await visitor.reads("news.example: 6 public purchases");
  await expect(page.locator(".counts li")).toHaveText(["3 Delivered", "3 Not delivered", "3 Withheld, of any seller"]);
  await expect(visitor.result).toContainText("withholds 3 records of this period");
  await visitor.looksAt("history");
  await visitor.press(idOf(DAYS[2], 13));
  await visitor.reads("This record is genuine");
  await page.goBack();
  await visitor.reads("news.example: 6 public purchases");
});

test("an audit ends in findings and a calendar", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await visitor.press("Audit");
  await visitor.looksAt("audit-start");
  await visitor.press("Start the audit");
  await visitor.reads("No fault was found");
  for (const day of DAYS.slice(0, 3)) await expect(page.getByRole("link", { name: `${day}: no fault` })).toBeVisible();
  await visitor.looksAt("audit");

  await visitor.press("Audit again");
  await page.locator("[name=folder]:visible").fill(await world.serveTampered());
  await visitor.press("Start the audit");
  await expect(visitor.result.getByRole("heading").first()).toHaveText(/This history has \d faults/);
  await expect(page.locator("#findings")).toContainText(/a record has been altered.*dropped from the index/s);
  await visitor.looksAt("audit-faults");
});

test("an audit shows how far it is, and can be cancelled", async ({ world, visitor, page, servers }) => {
  const slow = await servers.host(world.url, (path) => path.includes(DAYS[2]));
  await page.goto(world.url);
  await visitor.press("Audit");
  await page.locator("[name=folder]:visible").fill(slow.url);
  await visitor.press("Start the audit");
  await expect(page.getByText("8 of 12 records checked")).toBeVisible();
  expect(page.workers()).toHaveLength(1);
  await visitor.looksAt("audit-running");
  await visitor.press("Cancel");
  await expect(page.getByRole("button", { name: "Start the audit" })).toBeVisible();
  await expect.poll(() => page.workers().length).toBe(0);
});

test("the second tap of a double one does not cancel an audit", async ({ world, visitor, page, servers }) => {
  const slow = await servers.host(world.url, (path) => path.includes(DAYS[2]));
  await page.goto(world.url);
  await visitor.press("Audit");
  await page.getByLabel("public folder").fill(slow.url);
  // The tap is aimed at Cancel itself, wherever a screen puts it.
  await page.evaluate(() => {
    const tap = new MutationObserver(() => {
      const cancel = document.querySelector<HTMLElement>(".running > button");
      if (cancel) tap.disconnect();
      cancel?.click();
    });
    tap.observe(document.body, { childList: true, subtree: true });
  });
  await visitor.press("Start the audit");
  await expect(page.getByText("8 of 12 records checked")).toBeVisible();
  await expect(page.getByRole("button", { name: "Cancel" })).toBeEnabled();
});

test("the command's report puts findings first, and keeps faults apart from failures", async ({ world, visitor, page }) => {
  await world.json(`audit ${await world.serveTampered()} --deployment acme.json -u ${world.node} --report report.html`);
  await page.goto(pathToFileURL(world.path("report.html")).href);
  await expect(page.getByRole("heading", { level: 2 })).toHaveText([/faults/, "Findings", "Calendar", /per day/, /audited/, /not cover/]);
  const facts = page.locator(".facts");
  await expect(facts).toContainText(JSON.parse(world.read("acme.json")).program);
  await expect(facts).toContainText(new RegExp(`original roots.*${new URL(world.node).origin}.*UTC`));

  await expect(page.locator(`[id="${DAYS[2]}"] small`)).toContainText("5 dropped");
  await expect(page.locator(`[id="${DAYS[2]}"] .withheld`)).toHaveCount(0);
  const colours = [".date.bad .mark", ".swatch.not-delivered", ".swatch.withheld"].map((selector) =>
    page.locator(selector).first().evaluate((element) => getComputedStyle(element).backgroundColor),
  );
  expect(new Set(await Promise.all(colours)).size).toBe(3);
  await visitor.looksAt("report");
  expect(visitor.calls).toEqual([]);
});

test("a word that is pasted is searched for, and a record that cannot be had says why", async ({ world, visitor, page }) => {
  for (const [url, text, answer] of [
    [world.url, `${idOf(DAYS[0], 1)}.json`, "This record is genuine"],
    [world.url, "weather.example", "weather.example: 3 public purchases"],
    [world.url, idOf(DAYS[0], 4), "This record is not public"],
    [world.url, idOf(DAYS[0], 99), "No such record was found"],
    [world.url, `${world.url}${DAYS[0]}/${idOf(DAYS[0], 4)}.json`, "No record could be fetched from there"],
    [await world.serveTampered(), idOf(DAYS[0], 3), "Some of this folder is proven wrong"],
  ] as const) {
    await page.goto(url);
    await visitor.paste(text);
    await visitor.reads(answer);
  }
});
