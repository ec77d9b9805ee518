import { expect } from "@playwright/test";
import { test } from "./support/visitor.js";
import { DAYS, MARKUP, idOf } from "./support/world.js";

test("the page, the package and the command agree on a disclosure, and show it as text", async ({ world, library, visitor, page }) => {
  await world.run(`disclose ${idOf(DAYS[0], 4)} --dir work --out complaint.json --with all`);
  const complaint = world.read("complaint.json");
  world.write("reworded.json", complaint.replace("city=Oslo", "city=Rome"));
  const options = { deployment: world.read("acme.json"), offline: true };
  for (const [file, status] of [["complaint.json", "consistent"], ["reworded.json", "invalid"]] as const) {
    const result = await library.verify(world.read(file), options);
    const { results } = await world.json<{ results: object[] }>(`verify ${file} --deployment acme.json --offline`);
    expect(result.status).toBe(status);
    expect(results).toMatchObject([result]);
  }
  const record = world.read(world.files.delivered);
  expect((await library.verify(record, { ...options, body: "ok" })).status).toBe("consistent");
  expect((await library.verify(record, { ...options, body: "no" })).status).toBe("invalid");

  await page.goto(world.url);
  await visitor.choose(world.path("complaint.json"));
  await visitor.reads("This record is genuine");
  await expect(page.locator(".disclosed pre")).toContainText(["city=Oslo", MARKUP.slice(0, 50)]);
  await expect(page.locator("#page").locator("img, script, b")).toHaveCount(0);
  await visitor.looksAt("disclosure");
  for (const [files, answer] of [
    [[world.path("reworded.json")], "What came with this record does not belong to it"],
    [[world.write("answer.txt", "ok"), world.path(world.files.delivered)], "This record is genuine"],
  ] as const) {
    await visitor.press("Check another");
    await visitor.choose(...files);
    await visitor.reads(answer);
    await expect(page.locator(".disclosed")).toHaveCount(0);
  }
});

test("the page in a letter's folder checks its purchases as soon as it is opened from disk", async ({ world, visitor, page, servers }) => {
  await world.run("notify maps.example --dir work --in public --letters letters --with all");
  await page.goto(`file://${world.path("letters/to-maps.example/verify.html")}`);
  await expect(visitor.result.locator("[data-answer=consistent]")).toHaveCount(3);
  // Agave refuses the origin of a file.
  await visitor.useNodes((await servers.node(world.node)).url);
  await expect(visitor.result.locator("[data-answer=genuine]")).toHaveCount(3);
  await expect(page.locator("#page").locator("img, script, b")).toHaveCount(0);
  await visitor.looksAt("letter");
});

test("a letter's folder shows all of its purchases with their total, which leaves out a forgery", { tag: "@chromium" }, async ({ world, visitor, page }) => {
  await world.run("notify maps.example --dir work --in public --letters chosen --with all");
  await page.goto(world.url);
  await page.getByLabel("Choose a folder").setInputFiles(world.path("chosen/to-maps.example"));
  await visitor.reads("3 purchases, for 75000 units of made-up demo-dollar in all");
  await expect(visitor.result.locator("[data-answer=genuine]")).toHaveCount(3);
  await expect(visitor.result).toContainText(/no records: [^:]*letter\.txt/);
  await visitor.looksAt("several");

  await visitor.press("Check another");
  await visitor.choose(world.path(world.files.delivered), world.path(world.files.altered), world.write("copy.json", world.read(world.files.delivered)));
  await visitor.reads("1 purchase, for 25000 units of made-up demo-dollar in all");
  await expect(visitor.result).toContainText("The total leaves out 1 record");
});

test("a folder that is dropped is read with the folders in it", { tag: "@chromium" }, async ({ world, visitor, page }) => {
  await world.run("notify maps.example --dir work --in public --letters dropped --with all");
  await page.goto(world.url);
  await expect(visitor.trustBar).toBeVisible();
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [world.path("dropped")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) await browser.send("Input.dispatchDragEvent", { type, x: 500, y: 150, data });
  await visitor.reads("3 purchases, for 75000 units of made-up demo-dollar in all");
});

test("the link and the copy of a forged disclosure give its reader the same result", { tag: "@chromium" }, async ({ world, visitor, page }) => {
  await world.run(`disclose ${idOf(DAYS[2], 14)} --dir work --out shown.json --with all`);
  await world.run(`page --out on-disk.html --deployment acme.json`);
  await page.goto(`file://${world.path("on-disk.html")}`);
  await visitor.paste(world.read("shown.json").replace("city=Oslo", "city=Rome"));
  await visitor.press("Copy a link to it");
  const link = await page.getByLabel("This link holds").inputValue();
  expect([link.startsWith("verify.html#"), new URL(page.url()).hash]).toEqual([true, ""]);
  const saved = page.waitForEvent("download");
  await visitor.press("Save this record");
  await (await saved).saveAs(world.path("passed-on.json"));

  await page.goto(world.url);
  await visitor.paste(link);
  await visitor.reads("What came with this record does not belong to it");
  expect(new URL(page.url()).hash).toBe("");
  await visitor.press("Check another");
  await visitor.choose(world.path("passed-on.json"));
  await visitor.reads("What came with this record does not belong to it");
});

test("a response that is dropped after its record is checked with it", async ({ world, visitor, page }) => {
  await page.goto(`${world.url}#find=${idOf(DAYS[0], 1)}`);
  await visitor.reads("This record is genuine");
  await visitor.drop("answer.txt", "ok");
  await expect(visitor.result.locator(".answer")).toContainText("The response that you gave matches");
  await visitor.drop("answer.json", '{"other": 1}');
  await visitor.reads("What came with this record does not belong to it");
  await expect(visitor.result.locator(".answer")).toContainText("“answer.json” was taken for its response");
  await expect(page.getByRole("button", { name: "Copy a link to it" })).toHaveCount(0);
});

test("a letter is not taken for a response, nor for the last purchase that it names", async ({ world, visitor, page }) => {
  await world.run("notify maps.example --dir work --in public --letters read --with all");
  const letter = "read/to-maps.example/letter.txt";
  await page.goto(world.url);
  await visitor.choose(world.path(`read/to-maps.example/${idOf(DAYS[0], 4)}.disclosure.json`), world.path(letter));
  await visitor.reads("This record is genuine");
  await visitor.press("Check another");
  await visitor.paste(world.read(letter));
  await expect(visitor.result).toContainText("this names 3 things; paste one at a time");
  expect(new URL(page.url()).hash).toBe("");
});
