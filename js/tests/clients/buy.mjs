// Buys each route that is named, under one of the real clients, and prints how that ended.
// Usage: buy.mjs CLIENT SELLER ROUTE…, with KEY, NODE and GUARD in the environment.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { wrapAxiosWithPayment } from "@x402/axios";
import { x402Client } from "@x402/core/client";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment } from "@x402/fetch";
import axios from "axios";
import { Mppx, tempo } from "mppx/client";
import { guard } from "observation-roots/guard";
import { record } from "observation-roots/recorder";
import { createClient, http } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { tempo as chain } from "viem/tempo/chains";

const [name, seller, ...routes] = process.argv.slice(2);
const anywhere = fetch;
// The payment packages default to public hosts.
globalThis.fetch = (input, init) => (new URL(input.url ?? input).hostname === "127.0.0.1" ? anywhere(input, init) : Promise.reject(new Error("not loopback")));

const account = privateKeyToAccount(process.env.KEY);
const client = new x402Client().register("eip155:8453", new ExactEvmScheme(account));
const watch = (inner, more) => (process.env.GUARD ? guard : (recorded) => recorded)(record(inner, { dir: "input", ...more }));
const through = (pay) => async (route, signal) => (await pay(seller + route, { signal })).text();
const mppx = (mode) => {
  const getClient = () => createClient({ chain, transport: http(process.env.NODE), pollingInterval: 100 });
  // anvil's Tempo predates the expiring nonces that the client asks for, so the wallet signs with a series of its own.
  const signTransaction = (transaction, options) => account.signTransaction({ ...transaction, nonceKey: BigInt(Date.now()), nonce: 0, validAfter: undefined, gas: 1_000_000n }, options);
  return through(Mppx.create({ fetch: watch(fetch), polyfill: false, methods: [tempo.charge({ account: { ...account, signTransaction }, getClient, mode })] }).fetch);
};

const CLIENTS = {
  fetch: () => through(wrapFetchWithPayment(watch(fetch), client)),
  axios() {
    const api = wrapAxiosWithPayment(axios.create({ adapter: "fetch", env: { fetch: watch(fetch) } }), client);
    return (route, signal) => api.get(seller + route, { signal });
  },
  mppx: () => mppx("pull"),
  "mppx-push": () => mppx("push"),
  // This stands in for `@x402/mcp`, and sends what that does.
  mcp: () => async (tool, signal) => {
    const mcp = watch(new Client({ name: "buyer", version: "1" }), { url: `${seller}mcp` });
    await mcp.connect(new StdioClientTransport({ command: "node", args: [`${import.meta.dirname}/mcp-seller.mjs`, seller] }));
    try {
      const payment = await client.createPaymentPayload((await mcp.callTool({ name: tool })).structuredContent);
      await mcp.callTool({ name: tool, _meta: { "x402/payment": payment } }, undefined, { signal });
    } finally {
      await mcp.close();
    }
  },
};

const buy = CLIENTS[name]();
for (const route of routes) {
  const signal = AbortSignal.timeout(route.endsWith("slow") ? 5_000 : 100_000);
  console.log(await buy(route, signal).then(() => "answered", (error) => (/guard has stopped/.test(error.message) ? "blocked" : `failed: ${error}`)));
}
