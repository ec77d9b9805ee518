import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { type FindOptions, check, find, verify } from "observation-roots";
import { z } from "zod";
import { version } from "../package.json";
import { adviceSchema, historySchema, ofAdvice, ofHistory, ofRecords, recordsSchema, refusal } from "./results.js";
import type { Settings } from "./settings.js";

const RECORD_ID = /^(obs|doc)_[\d_-]+$/i;

const annotations = { readOnlyHint: true, idempotentHint: true, openWorldHint: true };
/** Models write an argument that they mean to leave out as null, or as empty. */
const optional = z.string().nullish();

export function createServer({ deployment, folder, options }: Settings): McpServer {
  const server = new McpServer(
    { name: "observation-roots", version },
    { instructions: `Checks the x402 purchase records of one publisher, ${JSON.stringify(deployment.name)}.` },
  );
  const optionsFor = (signal: AbortSignal): FindOptions => ({ ...options, reasonsIn: folder?.url, signal });
  const search = async (run: (folder: URL) => Promise<CallToolResult>): Promise<CallToolResult> =>
    folder ? run(folder.url) : refusal("This server was started without a public folder, so it cannot search.");

  server.registerTool(
    "verify_record",
    {
      title: "Verify a record",
      description: "Says whether a signed record of a paid HTTP call is genuine and anchored on Solana, and what it claims.",
      inputSchema: z.strictObject({
        record: z.string().describe("A record's id, its URL in the publisher's folder, or its JSON text. Never a path."),
      }),
      outputSchema: recordsSchema,
      annotations,
    },
    async (given, context) => {
      const record = given.record.trim();
      const options = optionsFor(context.mcpReq.signal);
      if (record.startsWith("{")) return ofRecords(await verify(record, options));
      if (RECORD_ID.test(record)) return search(async (url) => ofRecords(await find(record, { ...options, in: url })));
      if (folder?.holds(record)) return ofRecords(await verify(new URL(record), options));
      const reach = folder ? `fetches only from ${folder.prefix}` : "fetches no file";
      return refusal(`Give a record's id or its JSON text. This server reads no local file, and ${reach}`);
    },
  );

  server.registerTool(
    "find_purchase",
    {
      title: "Find a purchase",
      description:
        "Finds the record of a payment, and verifies it. To find none does not show that there was no such purchase.",
      inputSchema: z.strictObject({
        query: z.string().describe("The payment's transaction, or a record's id or digest."),
      }),
      outputSchema: recordsSchema,
      annotations,
    },
    (given, context) =>
      search(async (url) => ofRecords(await find(given.query, { ...optionsFor(context.mcpReq.signal), in: url }))),
  );

  server.registerTool(
    "seller_history",
    {
      title: "List a seller's history",
      description:
        "Counts the publisher's public purchases from a seller by verdict. Read the counts together with `withheld`.",
      inputSchema: z.strictObject({
        seller: z.string().describe("The seller's host, or any URL on it. It is never called."),
        payer: optional.describe("Only the purchases of this address."),
        from: optional.describe("The first day, as YYYY-MM-DD."),
        until: optional.describe("The last day."),
        limit: z.number().int().min(0).max(1_000).default(20).describe("How many of the newest purchases to list."),
      }),
      outputSchema: historySchema,
      annotations,
    },
    ({ seller, payer, from, until, limit }, context) => {
      const query = { seller, payer: payer || undefined, from: from || undefined, until: until || undefined };
      return search(async (url) => ofHistory(await find(query, { ...optionsFor(context.mcpReq.signal), in: url }), limit));
    },
  );

  server.registerTool(
    "check_before_paying",
    {
      title: "Check a seller before paying",
      description: "Answers pay, avoid or unknown, from the publisher's verified purchases of the last 30 days. Give it the terms of the 402 too.",
      inputSchema: z.strictObject({
        url: z.string().describe("What you are about to call, or the seller's host. It is never called, and no host is told of it."),
        payTo: optional.describe("The wallet that the seller asks to be paid in."),
        amount: optional.describe("The price, as digits in the asset's smallest unit."),
        asset: optional.describe("The token's mint or contract."),
        network: optional.describe("The token's chain, such as eip155:8453."),
      }),
      outputSchema: adviceSchema,
      annotations,
    },
    async ({ url, ...terms }, { mcpReq: { signal } }) => {
      if (options.offline) return refusal("This server asks no chain, and only the chain shows how many records are withheld.");
      const offer = Object.fromEntries(Object.entries(terms).filter(([, value]) => value));
      const { nodes, fetch } = options;
      return search(async (folder) => ofAdvice(await check(url, { ...offer, deployment, in: folder, nodes, fetch, signal })));
    },
  );

  return server;
}
