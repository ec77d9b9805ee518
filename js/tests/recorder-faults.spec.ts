import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect } from "@playwright/test";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { ExactEvmSchemeV1 } from "@x402/evm/exact/v1/client";
import { wrapFetchWithPayment, x402Client, x402HTTPClient } from "@x402/fetch";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { type Buyer, type Recorder, test } from "./support/buyer.js";
import type { Servers } from "./support/servers.js";
import { data } from "./support/shell.js";

interface Call {
  request: { headers: Record<string, string> };
  response: { status: number; headers: Record<string, string>; body: string };
}

/** Nothing is sent there, since the tests that name it bring their own `fetch`. */
const NOWHERE = "http://127.0.0.1:1/weather";

function exchange(name: string): { calls: [Call, Call]; payment: object } {
  return JSON.parse(readFileSync(data(`x402/exchange-${name}.json`), "utf8"));
}

function events(buyer: Buyer, type: string) {
  return buyer.recording().split("\n").filter(Boolean).map((line) => JSON.parse(line)).filter((event) => event.type === type);
}

function paid(): RequestInit {
  return { headers: exchange("v2-evm").calls[1].request.headers };
}

/** The stock client, which signs for EVM without a node. */
function stockClient(): x402Client {
  const account = privateKeyToAccount(generatePrivateKey());
  return new x402Client().register("eip155:*", new ExactEvmScheme(account)).registerV1("base", new ExactEvmSchemeV1(account));
}

/** It takes its terms from the body alone, as `x402-fetch` does. */
class Version1Client extends x402HTTPClient {
  override getPaymentRequiredResponse(_: unknown, body?: unknown): ReturnType<x402HTTPClient["getPaymentRequiredResponse"]> {
    return super.getPaymentRequiredResponse(() => null, body);
  }
}

type Reply = (response: ServerResponse) => unknown;

function replay({ response: { status, headers, body } }: Call): Reply {
  return (response) => response.writeHead(status, headers).end(body);
}

async function startSeller(servers: Servers, ask: Reply, serve: Reply): Promise<string> {
  const { url } = await servers.start(({ headers }, response) => (headers["x-payment"] || headers["payment-signature"] ? serve : ask)(response));
  return url;
}

function recordedTerms(buyer: Buyer): object[] {
  return JSON.parse(atob(events(buyer, "x402-attempt").at(-1).x402.terms)).accepts;
}

function paymentOf(name: string) {
  return JSON.parse(atob(new Headers(exchange(name).calls[1].request.headers).get("payment-signature") ?? ""));
}

/** What is recorded of a payload, in a payment of version 1 and in one of version 2. */
async function keptOf(payload: object, network: string | undefined, buyer: Buyer, { record }: Recorder): Promise<unknown[]> {
  const recorded = record(async () => Response.json({ accepts: [] }, { status: 402 }), { dir: buyer.path("input") });
  await (await recorded(NOWHERE)).text();
  for (const sent of [{ network, payload }, { accepted: { network }, payload }]) {
    await (await recorded(NOWHERE, { headers: { "x-payment": btoa(JSON.stringify(sent)) } })).text();
  }
  return events(buyer, "x402-attempt").slice(-2).map(({ x402 }) => x402.payment.payload);
}

function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
}

const PLACES: Record<string, (terms: string) => [body: string | Buffer, headers: Record<string, string>]> = {
  "beside a version 2 header": (terms) => [terms, exchange("v2-evm").calls[0].response.headers],
  "beside a header that cannot be read": (terms) => [terms, { "payment-required": "?" }],
  "in the header": (terms) => ["{}", { "payment-required": btoa(terms) }],
  "after a byte order mark": (terms) => [`\ufeff${terms}`, {}],
  "in Latin-1": (terms) => [Buffer.from(terms.replace("Weather", "Météo"), "latin1"), {}],
};

for (const [place, put] of Object.entries(PLACES)) {
  test(`version 1 terms ${place} give a record`, async ({ buyer, recorder, servers }) => {
    const { calls: [asked, served], payment } = exchange("v1-evm");
    const [body, headers] = put(asked.response.body);
    const url = await startSeller(servers, (response) => response.writeHead(402, headers).end(body), replay(served));
    const client = place === "in the header" ? stockClient() : new Version1Client(stockClient());
    await buyer.setUpJob();
    const pay = wrapFetchWithPayment(recorder.record(fetch, { dir: buyer.path("input") }), client);
    expect(await (await pay(url)).text()).toBe(served.response.body);
    expect(recordedTerms(buyer)).toMatchObject([{ network: "base", maxAmountRequired: "1000" }]);
    await buyer.run("run --send");
    const payer: string = events(buyer, "x402-attempt")[0].x402.payment.payload.authorization.from;
    expect(buyer.records()).toMatchObject([{ payment: { ...payment, payer } }]);
  });
}

test("version 1 terms are found after a refused payment and after a redirect, and their lack is reported", async ({ buyer, recorder, servers }) => {
  const [asked, served] = exchange("v1-evm").calls;
  const { url } = await servers.start((request, response) =>
    request.url === "/moved" ? response.writeHead(307, { location: "/here" }).end() : replay(asked)(response),
  );
  const errors: string[] = [];
  const recorded = recorder.record(fetch, { dir: buyer.path("input"), onError: ({ message }) => errors.push(message) });
  const termsPaidAt = async (path: string): Promise<object[]> => {
    await (await recorded(url + path, served.request)).text();
    return recordedTerms(buyer);
  };
  expect(await termsPaidAt("refused")).toEqual([]);
  expect(await termsPaidAt("refused")).toHaveLength(1);
  await (await recorded(`${url}moved`)).text();
  expect(await termsPaidAt("here")).toHaveLength(1);
  expect(await termsPaidAt("moved")).toHaveLength(1);
  expect(errors).toEqual([expect.stringContaining("terms")]);
});

test("odd values in the terms break neither the client's read nor the recording", async ({ buyer, recorder }) => {
  const offers = "[".repeat(20_000) + "]".repeat(20_000);
  const body = `{"accepts":[null,{"scheme":"exact","maxTimeoutSeconds":{"toString":0}}],"extensions":{"offer-receipt":{"info":{"offers":${offers}}}}}`;
  const recorded = recorder.record(async () => new Response(body, { status: 402 }), { dir: buyer.path("input") });
  for (const init of [{}, exchange("v1-evm").calls[1].request]) expect(await (await recorded(NOWHERE, init)).text()).toBe(body);
  expect(recordedTerms(buyer)).toMatchObject([{}, { scheme: "exact" }]);
});

test("a 402 that is cancelled or dropped closes its connection", async ({ buyer, recorder, servers }) => {
  const open = new Set<ServerResponse>();
  const { url } = await servers.start((_, response) => {
    open.add(response.on("close", () => open.delete(response)));
    response.writeHead(402).write("{");
  });
  const recorded = recorder.record(fetch, { dir: buyer.path("input") });
  const dropOne = async (init: RequestInit): Promise<number> => (await recorded(url, init)).status;
  for (const init of [{}, paid()]) {
    expect(await dropOne(init)).toBe(402);
    await expect.poll(() => (collectGarbage(), open.size)).toBe(0);
    await (await recorded(url, init)).body?.cancel();
    await expect.poll(() => open.size).toBe(0);
  }
  expect(events(buyer, "x402-end")).toMatchObject(Array(2).fill({ ending: "abandoned", wasWaiting: false }));
});

test("a recorder around the client says that it has missed a payment", async ({ buyer, recorder, servers }) => {
  const errors: string[] = [];
  const options = { dir: buyer.path("input"), onError: ({ message }: Error) => errors.push(message) };
  const errorsOf = async (pay: typeof fetch, url: string, init?: RequestInit): Promise<string[]> => {
    await (await pay(url, init)).text();
    return errors.splice(0);
  };
  for (const name of ["v1-evm", "v2-evm"]) {
    const [asked, served] = exchange(name).calls;
    const url = await startSeller(servers, replay(asked), replay(served));
    const recorded = recorder.record(fetch, options);
    const around = recorder.record(wrapFetchWithPayment(fetch, stockClient()), options);
    expect(await errorsOf(around, url)).toEqual([expect.stringContaining("wrapFetchWithPayment(record(")]);
    expect(await errorsOf(wrapFetchWithPayment(recorded, stockClient()), url)).toEqual([]);
    expect(await errorsOf(recorded, url, { headers: { "x-payment": "?" } })).toEqual([expect.stringContaining("not JSON")]);
  }
  expect(events(buyer, "x402-attempt")).toHaveLength(2);
});

test("a response that is dropped unread closes its connection, and one that is held does not", async ({ buyer, recorder, servers }) => {
  const open = new Set<ServerResponse>();
  const url = await startSeller(servers, replay(exchange("v2-evm").calls[0]), (response) => {
    open.add(response.on("close", () => open.delete(response)));
    response.write("first");
  });
  const pay = wrapFetchWithPayment(recorder.record(fetch, { dir: buyer.path("input"), keepBodies: true }), stockClient());
  const dropOne = async (): Promise<number> => (await pay(url)).status;
  const holdOnlyTheBody = async (): Promise<Response> => new Response((await pay(url)).body);
  const readOneThatIsCut = async (): Promise<void> => {
    const response = await pay(url);
    open.forEach((stream) => stream.destroy());
    await expect(response.text()).rejects.toThrow();
  };
  await readOneThatIsCut();
  const held = await holdOnlyTheBody();
  for (let n = 0; n < 20; n++) expect(await dropOne()).toBe(200);

  await expect.poll(() => (collectGarbage(), open.size)).toBe(1);
  open.forEach((stream) => stream.end(" and last"));
  expect(await held.text()).toBe("first and last");
  const ends = events(buyer, "x402-end");
  expect(ends).toHaveLength(22);
  expect(ends.slice(1)).toMatchObject([...Array(20).fill({ ending: "abandoned", wasWaiting: false }), { ending: "complete" }]);
  expect(buyer.files("input", /\.part$/)).toEqual([]);
});

test("a transaction is kept only if it is Solana's, and then without its signatures", async ({ buyer, recorder }) => {
  const kept = (network: string | undefined, bytes: Buffer): Promise<unknown[]> => keptOf({ transaction: bytes.toString("base64") }, network, buyer, recorder);
  const sent = paymentOf("v2-solana");
  const solana: string = sent.accepted.network;
  const signed = Buffer.from(sent.payload.transaction, "base64");
  const blanked = (bytes: Buffer): Buffer => Buffer.from(bytes).fill(0, 1, 129);
  const legacy = Buffer.concat([signed.subarray(0, 129), signed.subarray(130, -1)]);
  const longData = Buffer.concat([legacy.subarray(0, 132), Buffer.of(2), Buffer.alloc(96, 1), Buffer.of(1, 1, 0, 0xc8, 1), Buffer.alloc(200, 2)]);
  const withTable = Buffer.concat([signed.subarray(0, -1), Buffer.of(1), Buffer.alloc(32, 3), Buffer.of(1, 0, 2, 1, 2)]);
  for (const [network, bytes] of [[solana, signed], ["solana", legacy], ["solana-devnet", longData], [solana, withTable]] as const) {
    expect(await kept(network, bytes)).toEqual(Array(2).fill({ transaction: blanked(bytes).toString("base64") }));
  }

  // An envelope of Stellar starts with its type, and ends with its signatures.
  const stellar = Buffer.concat([Buffer.of(0, 0, 0, 2), Buffer.alloc(300, 7)]);
  for (const [what, network, bytes] of [
    ["Stellar", "stellar:testnet", stellar],
    ["Stellar under Solana's name", solana, stellar],
    ["another chain", "aptos:1", signed],
    ["a name like Solana's", "solanaceae:1", signed],
    ["no chain", undefined, signed],
    ["bytes that start with a small number", solana, Buffer.alloc(400, 1)],
    ["signatures at the end", solana, Buffer.concat([Buffer.of(0x81), signed])],
    ["more after the message", solana, Buffer.concat([signed, Buffer.alloc(64, 9)])],
    ["half a message", solana, signed.subarray(0, 200)],
    ["consent that is not among the signatures", solana, blanked(signed)],
  ] as const) {
    expect(await kept(network, bytes), what).toEqual([{}, {}]);
  }
});

test("an authorization is kept only on EVM, and only its addresses and numbers", async ({ buyer, recorder }) => {
  const [eip3009, permit2] = [paymentOf("v2-evm").payload, paymentOf("v2-upto").payload];
  const { authorization, signature } = eip3009;
  const { from, nonce, deadline } = permit2.permit2Authorization;
  for (const [what, network, payload, kept] of [
    ["EIP-3009", "eip155:8453", eip3009, { authorization }],
    ["a word of version 1", "base-sepolia", eip3009, { authorization }],
    ["Permit2", "eip155:8453", permit2, { permit2Authorization: { from, nonce, deadline } }],
    ["a signature as the nonce", "base", { authorization: { from, nonce: signature } }, { authorization: { from } }],
    ["another chain", "stellar:testnet", eip3009, {}],
    ["Permit2 on another chain", "tron:mainnet", permit2, {}],
    ["another chain's word", "stellar", { authorization: { from: "GABC", nonce: authorization.nonce } }, {}],
    ["Solana", "solana", eip3009, {}],
    ["no chain", undefined, eip3009, {}],
    ["a signed transaction on EVM", "eip155:8453", { transaction: signature }, {}],
  ] as const) {
    expect(await keptOf(payload, network, buyer, recorder), what).toEqual([kept, kept]);
  }
});

test("an end that follows an error has the code of its cause", async ({ buyer, recorder, servers }) => {
  const coded = (code: unknown): Error => Object.assign(new Error("private"), { code });
  const endless = new Error();
  endless.cause = endless;
  for (const [cause, code, ending] of [
    [coded("ENETDOWN"), "ENETDOWN", "cut"],
    [coded("UND_ERR_BODY_TIMEOUT"), "UND_ERR_BODY_TIMEOUT", "abandoned"],
    [new AggregateError([new Error(), coded("ENETUNREACH"), coded("ETIMEDOUT")]), "ENETUNREACH", "cut"],
    [new Error("wrapped", { cause: coded("EAI_AGAIN") }), "EAI_AGAIN", "cut"],
    [coded("ENOT plain"), undefined, "cut"],
    [coded(20), undefined, "cut"],
    [coded("E".repeat(64)), "E".repeat(64), "cut"],
    [coded("E".repeat(65)), undefined, "cut"],
    [endless, undefined, "cut"],
    [undefined, undefined, "abandoned"],
  ] as const) {
    const error = new TypeError("fetch failed", { cause });
    const beforeAnswer = (): Promise<Response> => Promise.reject(error);
    const insideBody = async (): Promise<Response> => new Response(new ReadableStream({ pull: (stream) => stream.error(error) }));
    for (const failing of [beforeAnswer, insideBody]) {
      const read = recorder.record(failing, { dir: buyer.path("input") })(NOWHERE, paid()).then((response) => response.text());
      expect((await read.catch((thrown) => thrown)) === error).toBe(true);
      const end = events(buyer, "x402-end").at(-1);
      expect([end.cause, end.ending], failing.name).toEqual([code, ending]);
    }
  }

  // Another `fetch` than Node's may put the code on the error itself, or throw an `AggregateError`.
  for (const error of [coded("ENETDOWN"), new AggregateError([coded("ENETDOWN")])]) {
    await expect(recorder.record(() => Promise.reject(error), { dir: buyer.path("input") })(NOWHERE, paid())).rejects.toThrow();
    expect(events(buyer, "x402-end").at(-1).cause).toBe("ENETDOWN");
  }

  const { url } = await servers.start(({ socket }) => socket.resetAndDestroy());
  await expect(recorder.record(fetch, { dir: buyer.path("input") })(url, paid())).rejects.toThrow();
  expect(events(buyer, "x402-end").at(-1)).toMatchObject({ ending: "cut", cause: "ECONNRESET" });
  expect(buyer.recording()).not.toContain("private");
});

test("an entry of the terms keeps a plain name, and nothing else of its extra", async ({ buyer, recorder }) => {
  const name = "GatewayWalletBatched";
  for (const [extra, kept] of [
    [{ name, version: "1", verifyingContract: "0x77" }, { name }],
    [{ feePayer: "somebody" }, undefined],
    [{ name: { name } }, undefined],
    [{ name: "two\nlines" }, undefined],
    [{ name: "x".repeat(201) }, undefined],
    [null, undefined],
  ]) {
    const entry = { scheme: "exact", extra };
    const recorded = recorder.record(async () => Response.json({ accepts: [entry] }, { status: 402 }), { dir: buyer.path("input") });
    await (await recorded(NOWHERE)).text();
    for (const sent of [{}, { accepted: entry }]) await (await recorded(NOWHERE, { headers: { "x-payment": btoa(JSON.stringify(sent)) } })).text();
    const [older, newer] = events(buyer, "x402-attempt").slice(-2).map(({ x402 }) => x402);
    expect([JSON.parse(atob(older.terms)).accepts[0].extra, newer.accepted.extra]).toEqual([kept, kept]);
  }
});

test("no MPP credential, challenge or receipt breaks a purchase", async ({ buyer, recorder, guard }) => {
  let seed = 1;
  const pick = <T>(among: T[]): T => among[(seed = (seed * 48_271) % 2_147_483_647) % among.length] as T;
  const names = ["challenge", "payload", "request", "methodDetails", "source", "signature", "hash", "type", "currency", "amount", "chainId"];
  const odd = (depth: number): unknown => (depth === 0 || pick([0, 1, 2]) === 0 ? pick([null, 7, "0x", "hash", "\ud800", "a".repeat(70_000), [[]]]) : Object.fromEntries([1, 2, 3, 4].map(() => [pick(names), odd(depth - 1)])));
  const token = (): string => pick([Buffer.from(JSON.stringify(odd(3))).toString("base64url"), Buffer.from("[".repeat(50_000)).toString("base64url"), "!", ""]);
  const errors: Error[] = [];
  const answer = async (): Promise<Response> => new Response("ok", { status: pick([200, 402]), headers: { "payment-receipt": token(), "www-authenticate": `Payment request="${token()}"` } });
  const pay = guard.guard(recorder.record(answer, { dir: buyer.path("input"), onError: (error) => errors.push(error) }), { decide: () => true });
  for (let round = 0; round < 300; round++) expect(await (await pay("https://seller.example/", { headers: { authorization: `Payment ${token()}` } })).text()).toBe("ok");
  expect(errors.filter(({ message }) => message.length > 300)).toEqual([]);
  expect(Math.max(...buyer.recording().split("\n").map((line) => line.length))).toBeLessThan(200_000);
});
