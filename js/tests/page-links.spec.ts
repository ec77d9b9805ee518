import { expect } from "@playwright/test";
import { test } from "./support/visitor.js";
import { DAYS, idOf } from "./support/world.js";

const link = (page: string, fields: Record<string, string>): string => `${page}#${new URLSearchParams(fields)}`;

test("the link that the page gives holds the record, and sends it to no server", { tag: "@chromium" }, async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await visitor.choose(world.path(world.files.markup));
  await visitor.reads("This record is genuine");
  await visitor.press("Copy a link to it");
  const url = await page.getByLabel("This link holds").inputValue();
  const saved = page.waitForEvent("download");
  await visitor.press("Save this record");
  await (await saved).saveAs(world.path("saved.json"));
  await world.run("verify saved.json --deployment acme.json");

  await page.goto("about:blank");
  await page.goto(url);
  await visitor.reads("This record is genuine");
  expect(visitor.calls.filter((call) => call.startsWith("GET") && call !== `GET ${world.url}`)).toEqual([]);
});

test("a link changes neither the deployment nor the node until the visitor agrees", async ({ world, visitor, page, servers }) => {
  const host = await servers.start((_, response) => response.end(world.read("stranger.json")));
  const node = await servers.silent();
  const url = link(world.url, { record: world.read(world.files.stranger), deployment: host.url, node: node.url });
  await page.goto(url);
  await visitor.reads("The signer is not known");
  await visitor.looksAt("consent");
  await visitor.press("Keep my settings");
  await expect(visitor.trustBar).toContainText("Trusting the publisher “acme”");
  expect([...host.requests, ...node.requests]).toEqual([]);

  // In Firefox, opening the address that is already shown changes nothing.
  await page.goto("about:blank");
  await page.goto(url);
  await visitor.press("Agree to the change");
  await expect(visitor.trustBar).toContainText(/“stranger” .*your choice/);
  await expect(visitor.trustBar).toContainText(new URL(node.url).host);
  await expect(page.locator(".card h2")).toHaveText("Signed and intact, but not confirmed yet");
});

test("a link fetches from the publisher at once, and from a stranger only on request", async ({ world, visitor, page, servers }) => {
  const file = `${DAYS[0]}/${idOf(DAYS[0], 1)}.json`;
  await page.goto(link(world.url, { url: `${world.url}${file}` }));
  await visitor.reads("This record is genuine");

  const mirror = await servers.host(world.url);
  await page.goto(link(world.url, { url: `${mirror.url}${file}` }));
  await expect(page.getByText("Press Check to fetch it")).toBeVisible();
  expect(mirror.requests).toEqual([]);
  await visitor.press("Check");
  await visitor.reads("This record is genuine");

  await page.goto(link(world.url, { find: `payment-${DAYS[0]}-2` }));
  await expect(visitor.result).toContainText("Not delivered");
});

test("the visitor can trust another deployment file, and a wrong file changes nothing", async ({ world, visitor, page }) => {
  await page.goto(world.url);
  await visitor.press("Change");
  await page.getByLabel("To trust another publisher").setInputFiles(world.path(world.files.delivered));
  await expect(page.getByRole("alert")).toContainText("Nothing was changed");
  await page.getByLabel("To trust another publisher").setInputFiles(world.path("reviews.json"));
  await expect(visitor.trustBar).toContainText(/“reviews” .*your choice/);
});

test("a refusal stands, even if the deployment that was agreed to comes later", async ({ world, visitor, page, servers }) => {
  const held: (() => void)[] = [];
  const host = await servers.start((_, response) => held.push(() => response.end(world.read("stranger.json"))));
  await page.goto(link(world.url, { deployment: host.url }));
  await visitor.press("Agree to the change");
  await expect.poll(() => held.length).toBe(1);
  await visitor.press("Keep my settings");
  held[0]?.();
  await expect.poll(() => page.workers().length).toBe(0);
  await visitor.choose(world.path(world.files.stranger));
  await visitor.reads("The signer is not known");
});

test("a damaged link leaves no earlier answer standing", async ({ world, visitor, page }) => {
  await page.goto(link(world.url, { record: world.read(world.files.delivered) }));
  await visitor.reads("This record is genuine");
  await page.goto(link(world.url, { url: "records.example/other.json" }));
  await expect(page.locator(".answer")).toContainText("This link is damaged");
});

test("a deployment that borrows a publisher's name and key has another code", async ({ world, visitor, page }) => {
  const [own, other] = ["acme.json", "stranger.json"].map((file) => JSON.parse(world.read(file)));
  world.write("impostor.json", JSON.stringify({ ...own, observers: [...other.observers, ...own.observers] }));
  const { fingerprint } = await world.json<{ fingerprint: string }>("page --out code.html --deployment acme.json");
  await page.goto(world.url);
  await expect(visitor.trustBar).toContainText(fingerprint);
  await page.goto(await world.serve("public --deployment impostor.json"));
  await expect(visitor.trustBar).toContainText("Trusting the publisher “acme”");
  await expect(visitor.trustBar).not.toContainText(fingerprint);
});

test("a search stays in the address when its link's node is agreed to, and the node does not", async ({ world, visitor, page, servers }) => {
  await page.goto(link(world.url, { find: "weather.example", verdict: "MISMATCH", node: (await servers.node(world.node)).url }));
  await visitor.press("Agree to the change");
  await expect(visitor.result).toContainText("No public purchase has that verdict");
  expect(new URL(page.url()).hash).toBe("#find=weather.example&verdict=MISMATCH");
});
