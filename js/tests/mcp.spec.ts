import { spawnSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect } from "@playwright/test";
import { test } from "./support/fixtures.js";
import type { Shell } from "./support/shell.js";
import { DAYS, type World, idOf } from "./support/world.js";

const SERVER = "node_modules/.bin/observation-roots-mcp";
const IDENTITY = { name: "tests", version: "1" };

interface Session {
  tools: string[];
  call(name: string, given: Record<string, unknown>): Promise<Record<string, unknown>>;
  close(): Promise<void>;
}

async function connect(project: Shell, world: World, folder: string, line: "1" | "2" = "2", deployment = "acme.json"): Promise<Session> {
  const start = { command: project.path(SERVER), args: ["--deployment", world.path(deployment), "--in", folder, "--url", world.node] };
  const client = line === "1" ? new OlderClient(IDENTITY) : new Client(IDENTITY, { versionNegotiation: { mode: "auto" } });
  await (client instanceof Client ? client.connect(new StdioClientTransport(start)) : client.connect(new OlderTransport(start)));
  // From here on the client holds each result to the tool's schema.
  const { tools } = await client.listTools();
  return {
    tools: tools.map(({ name }) => name),
    call: (name, given) => client.callTool({ name, arguments: given }),
    close: () => client.close(),
  };
}

for (const line of ["1", "2"] as const) {
  test(`a client of the official SDK's version ${line} calls each tool`, async ({ project, world }) => {
    const session = await connect(project, world, world.url, line);
    expect(session.tools).toEqual(["verify_record", "find_purchase", "seller_history", "check_before_paying"]);
    const id = idOf(DAYS[0], 3);
    const genuine = { status: "verified", records: [{ id, claimedVerdict: "NOT_DELIVERED", checks: { program: "passed" } }] };
    for (const record of [id, `${world.url}${DAYS[0]}/${id}.json`, world.read(world.files.notDelivered)]) {
      expect(await session.call("verify_record", { record })).toMatchObject({ isError: false, structuredContent: genuine });
    }
    expect(await session.call("verify_record", { record: id, offline: true })).toMatchObject({ isError: true });
    expect(await session.call("verify_record", { record: world.read(world.files.altered) })).toMatchObject({
      isError: true,
      structuredContent: { status: "invalid" },
    });

    expect(await session.call("find_purchase", { query: `payment-${DAYS[0]}-2` })).toMatchObject({ structuredContent: genuine });
    expect(await session.call("find_purchase", { query: "nothing" })).toMatchObject({
      structuredContent: { status: "unknown", records: [], withheld: 3 },
    });
    expect(await session.call("seller_history", { seller: "news.example", limit: 1 })).toMatchObject({
      structuredContent: {
        status: "verified",
        purchases: 6,
        verdicts: { DELIVERED: 3, NOT_DELIVERED: 3 },
        withheld: 3,
        warning: expect.stringContaining("better than the whole"),
        untrusted: { purchases: [{ id: idOf(DAYS[2], 13) }] },
      },
    });
    expect(await session.call("check_before_paying", { url: "https://news.example/headlines", payTo: "thief", amount: "" })).toMatchObject({
      isError: false,
      structuredContent: { answer: "avoid", reasons: expect.arrayContaining(["payto_differs"]), delivered: 3, failed: 3, withheld: 3 },
    });
    for (const nothing of ["", null]) {
      const given = { seller: "news.example", payer: nothing, from: nothing, until: nothing };
      expect(await session.call("seller_history", given)).toMatchObject({ structuredContent: { status: "verified", purchases: 6 } });
    }
    await session.close();
  });
}

test("a record's text comes only under its label", async ({ project, world }) => {
  const session = await connect(project, world, world.url);
  for (const [tool, given] of [
    ["verify_record", { record: idOf(DAYS[0], 5) }],
    ["verify_record", { record: world.read(world.files.delivered).replace('"contact"', '"onerror=": 1, "contact"') }],
    ["verify_record", { record: '{"onerror=": 1, "onerror=": 2}' }],
    ["seller_history", { seller: "markup.example" }],
  ] as const) {
    const { content, structuredContent } = await session.call(tool, given);
    const { untrusted, ...rest } = structuredContent as Record<string, unknown>;
    const [ours, theirs] = content as { text: string }[];
    expect(JSON.stringify(untrusted)).toContain("onerror=");
    expect(JSON.stringify([rest, ours])).not.toContain("onerror=");
    expect(theirs?.text).toMatch(/data from a stranger.*onerror=/s);
  }
  await session.close();
});

test("a character that reorders text is spelled out", async ({ project, world }) => {
  const session = await connect(project, world, world.url);
  const record = world.read(world.files.delivered).replace("weather.example", "weather\u202E.example");
  const answer = JSON.stringify(await session.call("verify_record", { record }));
  expect(answer).toContain("u{202e}");
  expect(answer).not.toContain("\u202E");
  await session.close();
});

test("no argument makes it read a file, call another host or trust another key", async ({ project, world, servers }) => {
  const other = await servers.host(world.url);
  const own = await servers.start((request, response) => {
    response.writeHead(302, { location: request.url?.includes("out") ? other.url : "/private/record.json" }).end();
  });
  const session = await connect(project, world, `${own.url}records`);
  const file = world.path(world.files.delivered);
  const outside = [file, `file://${file}`, `${other.url}records/x.json`, `${own.url}records/../private/x.json`, `${own.url}records/..%2Fx.json`];
  for (const record of [...outside, `${own.url}records-2/x.json`, `${own.url.slice(0, -1)}@${other.url.slice(7)}records/x.json`]) {
    expect(await session.call("verify_record", { record }), record).toMatchObject({ isError: true, structuredContent: { status: "error" } });
  }
  expect(own.requests).toEqual([]);
  for (const name of ["out.json", "aside.json"]) {
    expect(await session.call("verify_record", { record: `${own.url}records/${name}` })).toMatchObject({ structuredContent: { status: "unknown" } });
  }
  await session.call("find_purchase", { query: other.url });
  await session.call("seller_history", { seller: other.url });
  const smuggled = { record: world.read(world.files.stranger), deployment: world.read("stranger.json"), nodes: other.url };
  expect(await session.call("verify_record", smuggled)).toMatchObject({ isError: true });
  expect(other.requests).toEqual([]);
  expect(own.requests.filter((request) => !request.startsWith("GET /records/"))).toEqual([]);
  await session.close();
});

test("a mistake at the start is named, without a node's key", async ({ project, world }) => {
  for (const [args, cause] of [
    [["--deployment", world.path(world.files.delivered)], "the deployment"],
    [["--deployment", world.path("acme.json"), "--url", "secret"], "see --url"],
    [["--in", "public"], "must be a URL"],
    [["--payment-rpc", "http://127.0.0.1:1/?key=secret"], "NETWORK=URL"],
    [["http://127.0.0.1:1/secret"], "needs its option"],
  ] as const) {
    const { status, stderr } = spawnSync(project.path(SERVER), args, { encoding: "utf8" });
    expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toContain("secret");
  }
});

test("a proof is never taken for a document", async ({ project, world }) => {
  const session = await connect(project, world, world.documentsUrl, "2", "reviews.json");
  expect(await session.call("verify_record", { record: world.read(world.files.proof) })).toMatchObject({
    structuredContent: { status: "verified", meaning: expect.stringContaining("No document of yours was compared") },
  });
  await session.close();
});
