// Notes what happens to each paid call. It judges nothing: the job reads these events, and decides.

import { recordFetch } from "./http.js";
import { RECORDS_INTO } from "./journal.js";
import { type McpClient, recordTools, serverAt } from "./mcp.js";
import { type RecorderOptions, recorderOf } from "./options.js";

export type { Delivery, JunkTest } from "./junk.js";
export type { McpClient } from "./mcp.js";
export type { RecorderOptions } from "./options.js";

export interface McpRecorderOptions extends RecorderOptions {
  /** The server's address, whose host is the seller. A tool's records have the URL `<url>/tools/<name>`. */
  url: string | URL;
}

/** Wraps the `fetch` that an x402 or MPP client is given, as in `wrapFetchWithPayment(record(fetch, { dir }), client)`. */
export function record(fetch: typeof globalThis.fetch, options: RecorderOptions): typeof globalThis.fetch;
/** Has an MCP client record the tool calls that carry an x402 payment, and returns that client. */
export function record<Client extends McpClient>(client: Client, options: McpRecorderOptions): Client;
export function record(inner: typeof globalThis.fetch | McpClient, options: RecorderOptions & { url?: string | URL }): object {
  if (typeof inner === "function") {
    const recorder = recorderOf(options);
    return Object.assign(recordFetch(inner, recorder), { [RECORDS_INTO]: { dir: recorder.journal.folder } });
  }
  const { url, ...others } = options;
  const [server, recorder] = [serverAt(url), recorderOf(others)];
  recordTools(inner, server, recorder);
  return Object.assign(inner, { [RECORDS_INTO]: { dir: recorder.journal.folder, url: server } });
}
