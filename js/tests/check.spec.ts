import { expect } from "@playwright/test";

import { test } from "./support/visitor.js";

test("the package's check says what the command's does, and asks the same whoever the seller is", async ({ world, library, servers }) => {
  const host = await servers.host(world.url);
  const options = { deployment: world.read("acme.json"), in: host.url, nodes: world.node };
  for (const [url, payTo] of [["https://weather.example/forecast", "seller-0"], ["news.example", "thief"], ["maps.example", "seller-3"]] as const) {
    const printed = await world.json(`check ${url} --pay-to ${payTo} --in public --deployment acme.json`);
    const result = await library.check(url, { ...options, payTo });
    expect(result).toHaveProperty("withheld", 3);
    expect(printed).toMatchObject({ ...result });
  }
  expect(host.requests.slice(-2)).toEqual(["GET /index.json", "GET /index.json"]);

  const publishers = [options, { deployment: new URL(await servers.down()) }];
  expect(await library.check("news.example", { publishers, timeoutMs: 2_000 })).toMatchObject({
    answer: "unknown",
    publishers: [{ delivered: 3, failed: 3 }, { problems: [expect.any(String)] }],
  });
  expect(await library.check("news.example", { ...options, amount: "0.5" })).toMatchObject({ status: "error" });
  expect(await library.check("news.example", { ...options, payto: "x" } as object)).toMatchObject({ status: "error" });
});

test("the report's page fetches nothing, and shows a seller's text as text", async ({ world, visitor, page }) => {
  const config = ["version = 1", "deployment = 'acme.json'", "dir = 'work'", "out = 'public'", "input = 'none/{day}*'", "first_day = 2026-01-01"];
  await world.run(`report --config ${world.write("books.toml", config.join("\n"))} --html books.html`);
  await page.goto(`file://${world.path("books.html")}`);
  await expect(page.getByRole("row", { name: "news.example" })).toContainText("100000");
  await expect(page.locator("img, script, b, i")).toHaveCount(0);
  await visitor.looksAt("books");
  expect(visitor.calls).toEqual([]);
});
