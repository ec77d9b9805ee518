import { readFileSync, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { data } from "./support/shell.js";
import { test } from "./support/visitor.js";
import { DAYS, idOf } from "./support/world.js";

test("a failed delivery is genuine, and is told in plain words first", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await expect(visitor.trustBar).toContainText(/Trusting the publisher “acme” \w{5}-.*Test chain/);
  await expect(page.getByRole("contentinfo")).toContainText("only as honest as the publisher");
  await visitor.looksAt("start");

  await visitor.choose(world.path(world.files.notDelivered));
  await visitor.reads("This record is genuine");
  await expect(page.locator(".sentence")).toContainText("acme-agent paid 25000 units of made-up demo-dollar to news.example");
  await expect(visitor.result).toContainText("Not delivered The seller gave no usable answer (HTTP 503).");
  await expect(page.locator("[data-check=program]")).toContainText("compute units");
  await expect(page.locator(".join")).toHaveText([/1 other /, /2 others/, /1 other /]);
  await expect(page.getByRole("link", { name: "See the account" })).toHaveAttribute("href", /^https:\/\/explorer.solana.com\/address\//);
  await expect(visitor.result.locator(".bad")).toHaveCount(0);
  await visitor.looksAt("genuine");
});

test("each kind of answer reads and looks unlike the others", async ({ world, visitor, page, servers }) => {
  await page.goto(world.url);
  const looks = new Map<string, string>();
  const check = async (state: string, file: string, answer: string): Promise<void> => {
    await visitor.choose(world.path(file));
    await visitor.reads(answer);
    await visitor.looksAt(state);
    looks.set(state, await page.locator(".answer > .mark").evaluate((mark) => getComputedStyle(mark).backgroundColor));
    await visitor.press("Check another");
  };
  await check("delivered", world.files.delivered, "This record is genuine");
  await check("altered", world.files.altered, "This record has been altered");
  await check("unknown-signer", world.files.stranger, "The signer is not known");
  await check("invalid", world.files.rival, "This record is invalid");
  await check("pending", world.files.pending, "Not on Solana yet");
  await check("other-publisher", world.files.proof, "This is from another log");
  await check("unreadable", "acme.json", "This could not be read as a record");
  await visitor.useNodes(await servers.down());
  await check("node-down", world.files.delivered, "This record could not be checked");
  expect(new Set(["delivered", "altered", "unknown-signer", "node-down"].map((state) => looks.get(state))).size).toBe(4);
});

test("the offline result shows while a node is silent, and another node settles it", async ({ world, visitor, page, servers }) => {
  await page.goto(world.url);
  await visitor.useNodes((await servers.silent()).url);
  await visitor.paste(world.read(world.files.delivered));
  await expect(page.locator("[data-done=false] h2")).toHaveText("Signed and intact, but not confirmed yet");
  await visitor.looksAt("asking");

  const refusing = await servers.refusingOrigins();
  await visitor.useNodes(refusing.url);
  await visitor.reads("This record could not be checked");
  expect(refusing.requests).toContain("OPTIONS /");

  await visitor.useNodes((await servers.node(world.node, { getGenesisHash: "11111111111111111111111111111111" })).url);
  await expect(visitor.result).toContainText("wrong cluster");
  await visitor.reads("This record could not be checked");

  await visitor.useNodes(`${(await servers.node(world.node)).url}secret-key-123`);
  await visitor.reads("This record is genuine");
  expect(await page.locator("body").innerText()).not.toContain("secret-key-123");
});

test("a node without history gives the answer that rests on the day's account", async ({ world, visitor, page, servers }) => {
  await page.goto(world.url);
  await visitor.useNodes((await servers.withoutHistory(world.node)).url);
  await visitor.choose(world.path(world.files.delivered));
  await visitor.reads("This record is genuine, with some checks left open");
  await expect(page.locator("[data-check=memo]")).toContainText("Can’t tell");
  await visitor.looksAt("no-history");
  for (const [file, answer] of [
    [world.files.rival, "This record is invalid"],
    [world.files.stranger, "The signer is not known"],
  ] as const) {
    await visitor.press("Check another");
    await visitor.choose(world.path(file));
    await visitor.reads(answer);
  }
});

test("from disk it checks a real record and calls nobody", async ({ world, visitor, page }) => {
  await world.run("page --out vet402.html");
  expect(statSync(world.path("vet402.html")).size).toBeLessThan(1_500_000);
  await page.goto(pathToFileURL(world.path("vet402.html")).href);
  await expect(visitor.trustBar).toContainText("vet402");

  const text = readFileSync(data("records/2026-09-28/obs_2026-09-28_000164.json"), "utf8");
  await visitor.drop("record.json", text);
  await visitor.reads("Signed and intact, but not confirmed yet");
  await expect(page.getByRole("button", { name: "Ask Solana through solana-rpc.publicnode.com" })).toBeVisible();
  await visitor.looksAt("real-offline");
  expect(visitor.calls).toEqual([]);
});

test("from disk it asks the node that the visitor names", async ({ world, visitor, page, servers }) => {
  await world.run(`page --out acme.html --deployment acme.json --in ${world.url}`);
  await page.goto(pathToFileURL(world.path("acme.html")).href);
  await visitor.useNodes(world.node);
  await visitor.paste(`${world.url}${DAYS[0]}/${idOf(DAYS[0], 1)}.json`);
  if (world.node !== world.url) {
    // Agave allows every origin but that of a file.
    expect((await fetch(world.node, { method: "OPTIONS", headers: { origin: "null" } })).status).toBe(403);
    await expect(visitor.result).toContainText("Some nodes refuse a page that was opened from disk");
    await visitor.useNodes((await servers.node(world.node)).url);
  }
  await visitor.reads("This record is genuine");
});

test("a document is checked with its proof, in either order", async ({ world, visitor, page }) => {
  const [document, proof] = [world.path(world.files.document), world.path(world.files.proof)];
  const changed = world.write("changed.json", world.read(world.files.document).replace("4", "5"));
  await page.goto(world.documentsUrl);
  for (const [state, files, answer] of [
    ["document", [document, proof], "This document is genuine"],
    ["document", [proof, document], "This document is genuine"],
    ["document-altered", [proof, changed], "This document has been altered"],
    ["proof-alone", [proof], "This is only a proof, with no document"],
  ] as const) {
    await visitor.choose(...files);
    await visitor.reads(answer);
    await visitor.looksAt(state);
    await visitor.press("Check another");
  }
});

test("a record full of markup stays text", async ({ world, visitor, page }) => {
  const record = JSON.parse(world.read(world.files.markup));
  record.corrections = [{ at: "<hr>", kind: "seller-note", by: "<b>me</b>", text: record.payment.payer, ref: "javascript:alert(3)" }];
  world.write("hostile.json", JSON.stringify({ ...JSON.parse(world.read("acme.json")), name: `</script>${record.payment.payer}` }));
  await page.goto(await world.serve("public --deployment hostile.json"));
  await visitor.paste(JSON.stringify(record));
  await visitor.reads("This record is genuine");
  await page.getByText("All the details").click();
  await expect(visitor.result).toContainText("<img src=x onerror=alert(1)><script>alert(2)</script>");
  await visitor.looksAt("markup");

  await visitor.press("Audit");
  await visitor.press("Start the audit");
  await expect(visitor.result).toContainText("</script><img src=x");
  await expect(page.locator("#page").locator("img, script, b, u, i, hr, [href^=javascript]")).toHaveCount(0);
  expect(await page.locator("#page").textContent()).not.toContain("\u202e");
});

test("the policy stops a script that gets into the page", async ({ world, page }) => {
  await world.run("page --out planted.html");
  const planted = world.read("planted.html").replace('<div id="page">', '<script>document.title = "ran"</script>$&');
  await page.goto(pathToFileURL(world.write("planted.html", planted)).href);
  await expect(page.getByRole("navigation")).toBeVisible();
  await expect(page).toHaveTitle(/^Is this record genuine/);
});

test("the keyboard alone checks a record and changes the node", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await expect(visitor.trustBar).toBeVisible();
  const tabTo = async (selector: string, key = "Tab"): Promise<void> => {
    for (let presses = 0; presses < 40 && (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
      await page.keyboard.press(key);
    }
    await expect(page.locator(`${selector}:focus`)).toBeVisible();
  };
  await tabTo("textarea[name=text]");
  await page.keyboard.insertText(world.read(world.files.delivered));
  await tabTo("form button");
  await page.keyboard.press("Enter");
  await visitor.reads("This record is genuine");
  await expect(page.locator(".view")).toBeFocused();

  await tabTo("aside button", "Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Solana node")).toBeFocused();
  await visitor.looksAt("trust");
  await page.keyboard.press("Control+A");
  await page.keyboard.press("Delete");
  await page.keyboard.press("Enter");
  await visitor.reads("Signed and intact, but not confirmed yet");

  await tabTo(".back");
  await page.keyboard.press("Enter");
  await expect(page.locator("main :focus")).toBeVisible();
});
