// Tempo on anvil, with its own token, and a seller on the stock server of mppx.

import { text } from "node:stream/consumers";

import express, { type RequestHandler } from "express";
import { Mppx, Store, tempo } from "mppx/server";
import { type Hex, createTestClient, http, parseAbi, publicActions, walletActions } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { tempo as chain } from "viem/tempo/chains";

import { startAnvil } from "./evm.js";
import type { Chain, Market } from "./market.js";
import { Servers } from "./servers.js";

const PATH_USD = "0x20c0000000000000000000000000000000000000";
const TOKEN = parseAbi(["function transfer(address, uint256)", "event TransferWithMemo(address indexed, address indexed, uint256, bytes32 indexed)"]);

export interface Tempo extends Pick<Chain, "network" | "url" | "payments" | "letPaymentsExpire" | "stop"> {
  buyerKey: Hex;
  /** A route whose name has `split` gives a part of its price to another wallet. One with `unpaid` takes no money. */
  openMarket(servers: Servers, handlers: Record<string, RequestHandler>): Promise<Pick<Market, "url" | "served" | "paymentHeaders">>;
}

export async function startTempo(): Promise<Tempo> {
  const anvil = await startAnvil("--network tempo --chain-id 4217");
  const [proxies, stop] = [new Servers(), (): void => (proxies.close(), anvil.stop())];
  const { url } = await proxies.start(async (request, response) => {
    const call = JSON.parse(await text(request));
    // viem gives this method a time limit, which anvil does not take.
    if (call.method === "eth_sendRawTransactionSync") call.params.length = 1;
    const answer = await fetch(anvil.url, { method: "POST", body: JSON.stringify(call), headers: { "content-type": "application/json" } });
    response.setHeader("content-type", "application/json").end(await answer.text());
  });
  const node = createTestClient({ mode: "anvil", chain, transport: http(url), pollingInterval: 100 }).extend(publicActions).extend(walletActions);
  const [account = "0x"] = await node.getAddresses();
  const buyerKey = generatePrivateKey();
  const [buyer, recipient, partner] = [buyerKey, generatePrivateKey(), generatePrivateKey()].map((key) => privateKeyToAccount(key).address) as [Hex, Hex, Hex];
  await node.waitForTransactionReceipt({ hash: await node.writeContract({ account, address: PATH_USD, abi: TOKEN, functionName: "transfer", args: [buyer, 10n ** 9n] }) });

  return {
    network: "eip155:4217",
    url,
    buyerKey,
    stop,
    payments: async () => {
      const events = await node.getContractEvents({ address: PATH_USD, abi: TOKEN, fromBlock: 0n });
      return [...new Set(events.map((event) => event.transactionHash))];
    },
    letPaymentsExpire: async () => {
      await node.increaseTime({ seconds: 3_600 });
      await node.mine({ blocks: 1 });
    },
    async openMarket(servers, handlers) {
      const seller = Mppx.create({ methods: [tempo.charge({ currency: PATH_USD, recipient, getClient: () => node, store: Store.memory() })], secretKey: generatePrivateKey(), realm: "127.0.0.1" });
      const [served, paymentHeaders]: [string[], string[]] = [[], []];
      const app = express().get("/free", (_, response) => void response.json({ high: 21 }));
      for (const [name, handle] of Object.entries(handlers)) {
        const charge = Mppx.toNodeListener(seller.charge({ amount: "0.001", ...(name.includes("split") && { splits: [{ amount: "0.0001", recipient: partner }] }) }));
        app.all(`/${name}`, async (request, response, next) => {
          const { authorization } = request.headers;
          if (authorization) paymentHeaders.push(authorization);
          if (!(authorization && name.includes("unpaid")) && (await charge(request, response)).status === 402) return;
          served.push(name);
          handle(request, response, next);
        });
      }
      return { url: (await servers.start(app, { allowsPages: false })).url, served, paymentHeaders };
    },
  };
}
