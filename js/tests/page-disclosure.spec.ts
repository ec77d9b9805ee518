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

test("the page in a letter's folder checks its purchases as soon as it is opened from disk", async ({ world, visitor, page }) => {
  await world.run("notify maps.example --dir work --in public --letters letters --with all");
  await page.goto(`file://${world.path("letters/to-maps.example/verify.html")}`);
  await expect(visitor.result.locator("[data-answer=consistent]")).toHaveCount(3);
  await visitor.useNodes(world.node);
  await expect(visitor.result.locator("[data-answer=genuine]")).toHaveCount(3);
  await expect(page.locator("#page").locator("img, script, b")).toHaveCount(0);
  await visitor.looksAt("letter");
});
