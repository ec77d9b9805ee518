import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect } from "@playwright/test";
import { test } from "./support/visitor.js";
import { DAYS, MARKUP, idOf } from "./support/world.js";

const ID = idOf(DAYS[0], 3);
// It is too long for a memo, so only the folder has it.
const REASON = `Our own proxy failed. ${MARKUP}${" It is a long story.".repeat(40)}`;

test("the package, the MCP tools and the page all show a retraction", async ({ world, library, project, visitor, page, servers }) => {
  const { url, deployment, saved } = await world.publishRetraction(ID, REASON);
  const options = { deployment: world.read(deployment), nodes: world.node };

  await test.step("the package", async () => {
    const retracted = { status: "retracted", retraction: { id: ID, reason: REASON, time: expect.stringMatching(/^\d{4}-.*Z$/) } };
    expect(await library.verify(saved, options)).toMatchObject({ status: "retracted", retraction: { reason: null } });
    expect(await library.verify(saved, { ...options, reasonsIn: url })).toMatchObject(retracted);
    expect(await library.find(ID, { ...options, in: url })).toMatchObject({ status: "retracted", results: [retracted] });
    expect(await library.find({ seller: "news.example" }, { ...options, in: url })).toMatchObject({ verdicts: { DELIVERED: 1 }, retracted: 1 });
    const { findings } = (await library.audit(url, { ...options, simulate: "all" })) as { findings: object[] };
    expect(findings).toContainEqual(expect.objectContaining({ severity: "note", issue: "retracted", record: ID }));
    const { checks } = (await library.verify(saved, { ...options, offline: true })) as { checks: object[] };
    expect(checks).toContainEqual({ name: "retraction", outcome: "skipped", detail: "offline, so none was looked for" });
    const { retraction, signature } = await library.callerArguments(saved, options);
    expect(await library.verify(saved, options)).toMatchObject({ retraction: { account: retraction } });
    expect(`0x${Buffer.from(signature ?? []).toString("hex")}`).toBe(JSON.parse(saved).signature.signature);
  });

  await test.step("the MCP tools", async () => {
    const client = new Client({ name: "tests", version: "1" });
    const args = ["--deployment", world.path(deployment), "--in", url, "--url", world.node];
    await client.connect(new StdioClientTransport({ command: project.path("node_modules/.bin/observation-roots-mcp"), args }));
    await client.listTools();
    for (const [name, given] of [["verify_record", { record: saved }], ["find_purchase", { query: ID }]] as const) {
      const { isError, structuredContent } = await client.callTool({ name, arguments: given });
      const { untrusted, ...trusted } = structuredContent as Record<string, unknown>;
      expect({ isError, ...trusted }).toMatchObject({ isError: true, status: "retracted", records: [{ retractedAt: expect.any(String) }] });
      expect([trusted, untrusted].map((part) => JSON.stringify(part).includes("Our own proxy"))).toEqual([false, true]);
    }
    const history = await client.callTool({ name: "seller_history", arguments: { seller: "news.example" } });
    expect(history.structuredContent).toMatchObject({ purchases: 2, verdicts: { DELIVERED: 1 }, retracted: 1 });
    await client.close();
  });

  await test.step("the page", async () => {
    await page.goto(url);
    await visitor.paste(saved);
    await visitor.reads("This record has been retracted");
    await expect(page.locator(".retraction")).toHaveText(/Retracted on .* UTC\. Our own proxy failed\. <img src=x/);
    await visitor.looksAt("retracted");
    await visitor.press("Check another");
    await visitor.paste("news.example");
    await visitor.reads("news.example: 2 public purchases");
    await expect(page.locator(".counts li")).toHaveText(["1 Delivered", "1 Retracted", "1 Withheld, of any seller"]);
    await visitor.looksAt("history-retracted");
    await visitor.useNodes(await servers.down());
    await expect(page.locator(".counts li").first()).toHaveText("1 Delivered, unconfirmed");
  });
});
