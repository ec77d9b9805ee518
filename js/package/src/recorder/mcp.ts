// Records the tool calls whose `_meta` carries an x402 payment, which no wrapper of HTTP sees.

import { BodyDigest } from "./digest.js";
import { causeOf, endingOf } from "./endings.js";
import { type Fields, encode, fieldsOf, parse } from "./fields.js";
import type { Attempt } from "./journal.js";
import { BodyJudge } from "./junk.js";
import { MAX_SETTLEMENT_LENGTH } from "./messages.js";
import { MAX_REQUEST_BODY_BYTES, type Recorder } from "./options.js";

/** The `Client` of either version of MCP's SDK. */
export interface McpClient {
  callTool(params: never, ...more: never[]): Promise<unknown>;
  close?(): Promise<void>;
}

export type ToolCall = (params: { name: string; arguments?: unknown; _meta?: Fields }, ...more: unknown[]) => Promise<unknown>;

export const PAYMENT = "x402/payment";
const SETTLEMENT = "x402/payment-response";
/** The codes of the SDK's two versions for a connection that has closed, and for the client's own time limit. */
const CLOSED: unknown[] = [-32000, "CONNECTION_CLOSED"];
const TIMED_OUT: unknown[] = [-32001, "REQUEST_TIMEOUT"];

/** A server on standard input has no address, and one that named itself could name another seller. */
export function serverAt(url: string | URL | undefined): string {
  if (!/^https?:/i.test(String(url)) || !URL.canParse(String(url))) throw new TypeError("expected options with `url`, the MCP server's http or https address");
  const { origin, pathname } = new URL(String(url));
  return origin + pathname.replace(/\/$/, "");
}

export function toolAt(server: string, name: string): string {
  return `${server}/tools/${encodeURIComponent(Buffer.from(String(name)).toString())}`;
}

/** The terms in a tool's result, if it asks for a payment. */
export function termsIn(result: unknown): Fields | undefined {
  const { isError, structuredContent, content } = fieldsOf(result);
  if (!isError) return undefined;
  const texts = Array.isArray(content) ? content.map((item) => String(fieldsOf(item).text)) : [];
  // A server may put some words before the JSON.
  const all = [fieldsOf(structuredContent), ...texts.map((text) => parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1)))];
  return all.find((terms) => Array.isArray(terms?.accepts));
}

export function recordTools(client: McpClient, server: string, recorder: Recorder): void {
  const [call, close] = [client.callTool.bind(client) as ToolCall, client.close?.bind(client)];
  let closings = 0;
  if (close) client.close = () => (closings++, close());

  const recording: ToolCall = async (params, ...more) => {
    const url = toolAt(server, params.name);
    const sent = params._meta?.[PAYMENT];
    const payment = sent === undefined ? undefined : recorder.messages.paymentOf(typeof sent === "string" ? parse(sent) : fieldsOf(sent), url);
    const noteTerms = (result: unknown): unknown => (recorder.messages.remember([url], termsIn(result) ?? {}), result);
    if (!payment) return noteTerms(await call(params, ...more));

    const requestBody = JSON.stringify(params.arguments ?? {});
    const request = Buffer.byteLength(requestBody) > MAX_REQUEST_BODY_BYTES ? { lacksRequestBody: true } : { requestBody };
    const attempt = await recorder.journal.begin({ url, method: "POST", ...request, x402: payment.x402 });
    const closingsBefore = closings;
    const result = await attempt.within(payment.timeLimitMs, () => call(params, ...more)).catch((error: unknown) => {
      noteError(attempt, error, closings > closingsBefore);
      throw error;
    });
    try {
      noteResult(attempt, url, fieldsOf(result), recorder);
    } catch (error) {
      recorder.journal.report(error);
    }
    return noteTerms(result);
  };
  client.callTool = recording;
}

function noteError(attempt: Attempt, error: unknown, hasClosedItself: boolean): void {
  const { code, name } = fieldsOf(error);
  if (hasClosedItself || TIMED_OUT.includes(code) || error instanceof DOMException || name === "AbortError") return attempt.note("x402-end", { ending: "abandoned" });
  if (CLOSED.includes(code)) return attempt.note("x402-end", { ending: "cut" });
  if (!Number.isSafeInteger(code)) return attempt.note("x402-end", { ending: endingOf(error), cause: causeOf(error) });
  attempt.note("x402-answer", { tool: { code } });
  attempt.note("x402-end", { ending: "complete" });
}

/** Its body is the JSON of the result's content, and is empty if there is none. */
function noteResult(attempt: Attempt, url: string, result: Fields, { journal, keepBodies, isJunk }: Recorder): void {
  const { content, structuredContent, isError, _meta } = result;
  const stated = fieldsOf(_meta)[SETTLEMENT];
  const settlement = stated === undefined ? "" : encode(fieldsOf(stated));
  attempt.note("x402-answer", {
    tool: { isError: Boolean(isError), asksForPayment: termsIn(result) !== undefined },
    contentType: "application/json",
    settlement: settlement && settlement.length <= MAX_SETTLEMENT_LENGTH ? settlement : null,
  });
  const isEmpty = structuredContent === undefined && !(Array.isArray(content) && content.length > 0);
  const body = Buffer.from(isEmpty ? "" : JSON.stringify({ content, structuredContent }));
  const digest = new BodyDigest(keepBodies ? journal.bodies : undefined, journal.report);
  digest.add(body);
  const end = (junk: boolean): void => attempt.note("x402-end", { ending: "complete", ...(junk && { junk }), ...digest.finish(true) });
  if (!isJunk || isError) return end(false);
  const judge = new BodyJudge(isJunk, url, { status: 200, headers: new Headers() }, journal.report);
  judge.add(body);
  judge.decide(end);
}
