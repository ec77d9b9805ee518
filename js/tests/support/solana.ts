// A token on the validator that the environment names, with the stock facilitator.

import { createPrivateKey, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "@playwright/test";
import { createKeyPairSignerFromBytes, getBase58Decoder } from "@solana/kit";
import { Connection, Keypair, PublicKey, SystemProgram, Transaction, TransactionInstruction } from "@solana/web3.js";
import { x402Client } from "@x402/core/client";
import { createJWSOfferReceiptIssuer } from "@x402/extensions/offer-receipt";
import { toFacilitatorSvmSigner } from "@x402/svm";
import { ExactSvmScheme as ClientScheme } from "@x402/svm/exact/client";
import { ExactSvmScheme as FacilitatorScheme } from "@x402/svm/exact/facilitator";
import { ExactSvmScheme as ServerScheme } from "@x402/svm/exact/server";
import type { Chain } from "./market.js";
import type { Servers } from "./servers.js";

const DEVNET_GENESIS = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG";
const NETWORK = `solana:${DEVNET_GENESIS.slice(0, 32)}` as const;
const TOKEN = new PublicKey("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const ASSOCIATED_TOKEN = new PublicKey("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
const [INITIALIZE_MINT, MINT_TO] = [20, 7];

function accountOf(owner: PublicKey, mint: PublicKey): PublicKey {
  return PublicKey.findProgramAddressSync([owner, TOKEN, mint].map((key) => key.toBuffer()), ASSOCIATED_TOKEN)[0];
}

function instruction(programId: PublicKey, data: number[], writable: PublicKey[], others: PublicKey[] = []): TransactionInstruction {
  const keys = [...writable, ...others].map((pubkey, place) => ({ pubkey, isSigner: false, isWritable: place < writable.length }));
  return new TransactionInstruction({ programId, keys, data: Buffer.from(data) });
}

async function createToken(node: Connection, payer: Keypair, buyer: PublicKey, seller: PublicKey): Promise<PublicKey> {
  const mintKey = Keypair.generate();
  const [mint, authority] = [mintKey.publicKey, payer.publicKey];
  const transaction = new Transaction().add(
    SystemProgram.createAccount({ fromPubkey: authority, newAccountPubkey: mint, lamports: 1e7, space: 82, programId: TOKEN }),
    instruction(TOKEN, [INITIALIZE_MINT, 6, ...authority.toBytes(), 0], [mint]),
    ...[buyer, seller].map((owner) => instruction(ASSOCIATED_TOKEN, [], [authority, accountOf(owner, mint)], [owner, mint, SystemProgram.programId, TOKEN])),
    instruction(TOKEN, [MINT_TO, 0, 0, 0, 1, 0, 0, 0, 0], [mint, accountOf(buyer, mint)], [authority]),
  );
  await node.sendTransaction(transaction, [payer, mintKey]);
  await expect.poll(() => node.getAccountInfo(mint, "finalized")).not.toBeNull();
  return mint;
}

/** The packages know only public clusters, and only a day that has ended can be built. So this node calls itself devnet, and dates transactions by the test's clock. */
async function disguise(validator: string, servers: Servers, shiftSeconds: number): Promise<string> {
  const { url } = await servers.start(async (request, response) => {
    const body = await text(request);
    const answer = await fetch(validator, { method: "POST", body, headers: { "content-type": "application/json" } });
    const dated = (await answer.text()).replace(/"blockTime":(\d+)/g, (_, time: string) => `"blockTime":${Number(time) + shiftSeconds}`);
    response.end(JSON.parse(body).method === "getGenesisHash" ? JSON.stringify({ ...JSON.parse(dated), result: DEVNET_GENESIS }) : dated);
  });
  return url;
}

function issuerOf(seller: Keypair): Chain["issuer"] {
  const [d, x] = [seller.secretKey.slice(0, 32), seller.publicKey.toBytes()].map((bytes) => Buffer.from(bytes).toString("base64url"));
  const key = createPrivateKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", d, x } });
  const kid = `did:key:z${getBase58Decoder().decode(Uint8Array.of(0xed, 0x01, ...seller.publicKey.toBytes()))}`;
  return createJWSOfferReceiptIssuer(kid, { kid, format: "jws", algorithm: "EdDSA", sign: async (bytes) => sign(null, bytes, key).toString("base64url") });
}

export async function startSolana(validator: string, servers: Servers, shiftMs: number): Promise<Chain> {
  const node = new Connection(validator, "confirmed");
  const payer = Keypair.fromSecretKey(Uint8Array.from(JSON.parse(readFileSync(process.env.TEST_VALIDATOR_PAYER ?? "", "utf8"))));
  const [buyer, seller] = [Keypair.generate(), Keypair.generate()];
  const mint = await createToken(node, payer, buyer.publicKey, seller.publicKey);
  const scheme = new ClientScheme(await createKeyPairSignerFromBytes(buyer.secretKey), { rpcUrl: validator });
  const signer = toFacilitatorSvmSigner(await createKeyPairSignerFromBytes(payer.secretKey), { defaultRpcUrl: validator });
  return {
    network: NETWORK,
    url: await disguise(validator, servers, Math.round(shiftMs / 1000)),
    terms: { payTo: seller.publicKey.toBase58(), price: { asset: mint.toBase58(), amount: "1000" } },
    client: new x402Client().register(NETWORK, scheme).setSpendControls(false),
    serverScheme: new ServerScheme(),
    facilitatorScheme: new FacilitatorScheme(signer),
    issuer: issuerOf(seller),
    payments: async () => {
      const history = await node.getSignaturesForAddress(accountOf(seller.publicKey, mint));
      // The oldest one opened the account.
      return history.slice(0, -1).map(({ signature }) => signature);
    },
    letPaymentsExpire: async () => {
      const { lastValidBlockHeight } = await node.getLatestBlockhash();
      await expect.poll(() => node.getBlockHeight("finalized"), { timeout: 200_000 }).toBeGreaterThan(lastValidBlockHeight + 2);
    },
    stop: () => undefined,
  };
}
