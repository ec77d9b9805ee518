// Base on anvil, with an EIP-3009 token at USDC's address and the stock facilitator.

import { execFileSync, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { x402Client } from "@x402/core/client";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme as ClientScheme } from "@x402/evm/exact/client";
import { ExactEvmScheme as FacilitatorScheme } from "@x402/evm/exact/facilitator";
import { ExactEvmScheme as ServerScheme } from "@x402/evm/exact/server";
import { createEIP712OfferReceiptIssuer } from "@x402/extensions/offer-receipt";
import { type Hex, createTestClient, http, parseAbi, publicActions, walletActions } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import type { Chain } from "./market.js";
import { REPOSITORY } from "./shell.js";

const NETWORK = "eip155:8453";
const USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const TOKEN = parseAbi(["function mint(address, uint256)", "event Transfer(address indexed, address indexed, uint256)"]);

export interface EvmChain extends Chain {
  /** The source of a module that exports this buyer's `client`. */
  clientModule: string;
  buyerKey: Hex;
}

let tokenCode: Hex | undefined;
const compileToken = () => execFileSync("node", ["js/tests/support/compile-token.mjs"], { cwd: REPOSITORY, encoding: "utf8" }) as Hex;

export async function startAnvil(chain: string): Promise<{ url: string; stop: () => void }> {
  // This avoids npm's wrapper, whose child would outlive the test.
  const packages = join(REPOSITORY, "node_modules/@foundry-rs");
  const binary = join(packages, readdirSync(packages).find((name) => name.startsWith("anvil-")) ?? "", "bin/anvil");
  const options = `--host 127.0.0.1 --port 0 ${chain} --slots-in-an-epoch 0 --timestamp ${Math.floor(Date.now() / 1000)}`;
  const anvil = spawn(binary, options.split(" "), { stdio: ["ignore", "pipe", "inherit"] });
  const url = await new Promise<string>((resolve) => {
    createInterface(anvil.stdout).on("line", (line) => line.startsWith("Listening on ") && resolve(`http://${line.slice(13)}`));
  });
  return { url, stop: () => anvil.kill() };
}

export async function startEvm(): Promise<EvmChain> {
  tokenCode ??= compileToken();
  const { url, stop } = await startAnvil("--chain-id 8453");
  const node = createTestClient({ mode: "anvil", transport: http(url, { timeout: 120_000 }), pollingInterval: 100 }).extend(publicActions).extend(walletActions);
  const [account = "0x"] = await node.getAddresses();
  const buyerKey = generatePrivateKey();
  const [buyer, seller] = [privateKeyToAccount(buyerKey), privateKeyToAccount(generatePrivateKey())];
  await node.setCode({ address: USDC, bytecode: tokenCode });
  const minting = await node.writeContract({ account, chain: null, address: USDC, abi: TOKEN, functionName: "mint", args: [buyer.address, 10n ** 9n] });
  await node.waitForTransactionReceipt({ hash: minting });

  // One wallet's transactions take their nonces in turn.
  let turn: Promise<unknown> = Promise.resolve();
  const signer = toFacilitatorEvmSigner({
    ...node,
    address: account,
    writeContract: (call) => {
      const sending = turn.then(() => node.writeContract({ ...call, account, chain: null, gas: 200_000n }));
      turn = sending.catch(() => undefined);
      return sending;
    },
  });
  return {
    network: NETWORK,
    url,
    terms: { payTo: seller.address, price: "$0.001" },
    client: new x402Client().register(NETWORK, new ClientScheme(buyer)),
    clientModule: `
      import { x402Client } from "@x402/core/client";
      import { ExactEvmScheme } from "@x402/evm/exact/client";
      import { privateKeyToAccount } from "viem/accounts";
      export const client = new x402Client().register("${NETWORK}", new ExactEvmScheme(privateKeyToAccount("${buyerKey}")));`,
    buyerKey,
    serverScheme: new ServerScheme(),
    facilitatorScheme: new FacilitatorScheme(signer),
    issuer: createEIP712OfferReceiptIssuer(`did:pkh:${NETWORK}:${seller.address}`, (data) => seller.signTypedData(data)),
    payments: async () => (await node.getContractEvents({ address: USDC, abi: TOKEN, fromBlock: 0n })).map((event) => event.transactionHash),
    letPaymentsExpire: async () => {
      await node.increaseTime({ seconds: 3_600 });
      await node.mine({ blocks: 1 });
    },
    stop,
  };
}
