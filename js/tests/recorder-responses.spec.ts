import { createHash } from "node:crypto";
import { readFileSync, rmSync, statSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { type Buyer, test } from "./support/buyer.js";
import { data } from "./support/shell.js";

interface Call {
  request: { headers: Record<string, string> };
  response: { status: number; headers: Record<string, string>; body: string };
}

function exchange(name: string): { calls: Call[]; payment: object } {
  return JSON.parse(readFileSync(data(`x402/exchange-${name}.json`), "utf8"));
}

function paid(more: RequestInit = {}): RequestInit {
  return { headers: exchange("v2-evm").calls[1]?.request.headers, ...more };
}

function events(buyer: Buyer): Record<string, unknown>[] {
  return buyer.recording().split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

test("a response is the same with the recorder as without", async ({ buyer, recorder, servers }) => {
  const { url } = await servers.start(async (request, response) => {
    if (request.url === "/moved") return response.writeHead(307, { location: "/200" }).end();
    const headers = { "set-cookie": ["a=1", "b=2"], "content-encoding": "gzip", date: "never" };
    return response.writeHead(Number(request.url?.slice(1)), "So be it", headers).end(gzipSync(`天気 ${await text(request)}`));
  });
  const look = async (fetch: typeof globalThis.fetch, path: string): Promise<unknown[]> => {
    const response = await fetch(url + path, paid({ method: "POST", body: "asked" }));
    const facts = (of: Response): unknown[] => [of.url, of.redirected, of.type, of.ok, of.status, of.statusText, [...of.headers], of.bodyUsed];
    const clone = response.clone();
    return [facts(response), facts(clone), await response.text(), await (await clone.blob()).text(), response.bodyUsed];
  };
  const recorded = recorder.record(fetch, { dir: buyer.path("input"), keepBodies: true });
  for (const path of ["200", "204", "503", "999", "moved"]) expect(await look(recorded, path), path).toEqual(await look(fetch, path));

  const bodySha256 = createHash("sha256").update("天気 asked").digest("hex");
  expect(events(buyer).slice(0, 3)).toMatchObject([{ requestBody: "asked" }, { status: 200 }, { ending: "complete", bytes: 12, bodySha256 }]);
  expect(buyer.read(`input/bodies/${bodySha256}`)).toBe("天気 asked");
  for (const file of buyer.files("input", /./)) expect(statSync(buyer.path(file)).mode & 0o077, file).toBe(0);
});

test("a stream passes piece by piece, and its ending is put down to the right side", async ({ buyer, recorder, servers }) => {
  let stream: ServerResponse | undefined;
  let atArrival = "";
  const { url } = await servers.start((_, response) => {
    atArrival ||= buyer.recording();
    (stream = response).write("first");
  });
  const recorded = recorder.record(fetch, { dir: buyer.path("input") });
  for (const [action, ending] of [["end", "complete"], ["destroy", "cut"], ["cancel", "abandoned"], ["abort", "abandoned"]] as const) {
    const patience = new AbortController();
    const reader = (await recorded(url, paid({ signal: patience.signal }))).body?.getReader({ mode: "byob" });
    const read = async (): Promise<string> => new TextDecoder().decode((await reader?.read(new Uint8Array(9)))?.value);
    expect(await read()).toBe("first");
    if (action === "cancel") await reader?.cancel();
    else if (action === "abort") patience.abort(new TypeError("mine", { cause: new Error() }));
    else stream?.[action]();
    expect(await read().catch(() => "failed")).toBe(action === "end" || action === "cancel" ? "" : "failed");
    expect(events(buyer).at(-1), action).toMatchObject({ type: "x402-end", ending, bytes: 5 });
  }
  expect(atArrival).toContain("x402-attempt");
});

test("a body that never comes is overdue, and one that the buyer left unread is not cut", async ({ buyer, recorder, servers }) => {
  let stream: ServerResponse | undefined;
  const { url } = await servers.start((_, response) => (stream = response).flushHeaders());
  const accepted = { maxTimeoutSeconds: 0.01, maxAmountRequired: "\ud800" };
  const buy = (signal?: AbortSignal): Promise<Response> =>
    recorder.record(fetch, { dir: buyer.path("input") })(url, { signal, headers: { "payment-signature": btoa(JSON.stringify({ accepted })) } });

  const patience = new AbortController();
  const waiting = (await buy(patience.signal)).text();
  await setTimeout(100);
  patience.abort();
  await expect(waiting).rejects.toThrow();
  expect(events(buyer).at(-1)).toMatchObject({ ending: "overdue", bytes: 0 });

  const unread = await buy();
  await setTimeout(1_100);
  stream?.destroy();
  await expect(unread.text()).rejects.toThrow();
  expect(events(buyer).at(-1)).toMatchObject({ ending: "abandoned" });
  expect(buyer.recording()).not.toContain("ud800");
});

test("a folder that cannot be written is reported, and the purchase goes on", async ({ buyer, recorder, servers }) => {
  const errors: Error[] = [];
  const onError = (error: Error): never => {
    errors.push(error);
    throw error;
  };
  const { url } = await servers.start((request, response) => {
    if (request.url === "/mend") rmSync(buyer.path("input"));
    response.end("delivered");
  });
  const recorded = recorder.record(fetch, { dir: buyer.write("input", "a file"), keepBodies: true, onError });
  expect(await (await recorded(url, paid())).text()).toBe("delivered");
  expect(errors[0]?.message).toContain("could not be recorded");

  await (await recorded(`${url}mend`, paid())).text();
  expect(events(buyer).map(({ type }) => type)).toEqual(["x402-attempt", "x402-answer", "x402-end"]);
});

test("each recorded exchange, version 1 too, gives its payment", async ({ buyer, recorder }) => {
  await buyer.setUpJob();
  const exchanges = ["v1-evm", "v2-evm", "v2-solana", "v2-upto"].map(exchange);
  for (const [minute, { calls }] of exchanges.entries()) {
    buyer.setClock(buyer.startOfYesterday + minute * 60_000);
    const answers = calls.map(({ response }) => new Response(response.body, response));
    const recorded = recorder.record(async () => answers.shift() ?? Response.error(), { dir: buyer.path("input") });
    for (const { request } of calls) await (await recorded("http://127.0.0.1:1/weather", { headers: request.headers })).text();
  }
  await buyer.run("run --send");
  expect(buyer.records().map(({ payment }) => payment)).toMatchObject(exchanges.map(({ payment }) => payment));
});
