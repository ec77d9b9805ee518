// A seller on the stock x402 server, with a route for each way in which a purchase can end.

import { expect } from "@playwright/test";
import type { x402Client } from "@x402/core/client";
import { x402Facilitator } from "@x402/core/facilitator";
import { type FacilitatorClient, x402ResourceServer } from "@x402/core/server";
import type { Network, Price, SchemeNetworkFacilitator, SchemeNetworkServer, SupportedResponse } from "@x402/core/types";
import { paymentMiddleware } from "@x402/express";
import { type OfferReceiptIssuer, createOfferReceiptExtension, declareOfferReceiptExtension } from "@x402/extensions/offer-receipt";
import express, { type RequestHandler } from "express";
import type { Servers } from "./servers.js";

export interface Chain {
  network: Network;
  /** The node for the job and the verifier. */
  url: string;
  terms: { payTo: string; price: Price };
  client: x402Client;
  serverScheme: SchemeNetworkServer;
  facilitatorScheme: SchemeNetworkFacilitator;
  issuer: OfferReceiptIssuer;
  /** The transactions that have really paid the seller. */
  payments(): Promise<string[]>;
  letPaymentsExpire(): Promise<void>;
  stop(): void;
}

export interface Market {
  url: string;
  /** The paths whose handler has run, and the payment headers that have come. */
  served: string[];
  paymentHeaders: string[];
  /** Resolves once the facilitator has nothing left to do. */
  idle(): Promise<void>;
}

const deliver: RequestHandler = (_, response) => void response.json({ high: 21 });
const cut: RequestHandler = (request) => void request.socket.destroy();
const fail: RequestHandler = (_, response) => void response.status(500).send("the forecast is broken");
const hang: RequestHandler = () => undefined;

/** Those that start with `upfront` are settled before their handler runs. */
const HANDLERS: Record<string, RequestHandler> = {
  ok: deliver,
  empty: (_, response) => void response.end(),
  error: fail,
  redirect: (_, response) => response.redirect("/free"),
  cut,
  refused: deliver,
  unsettled: deliver,
  pending: deliver,
  "pending-unsent": deliver,
  "upfront-ok": deliver,
  "upfront-error": fail,
  "upfront-cut": cut,
  "upfront-hang": hang,
  "upfront-slow": hang,
};

/** The stock facilitator, with the faults that a route's name asks for. */
function faulty(chain: Chain): FacilitatorClient {
  const real = new x402Facilitator().register(chain.network, chain.facilitatorScheme);
  const pending = { success: false, errorReason: "settlement_pending", network: chain.network };
  const sent = new Map<string, string>();
  return {
    getSupported: async () => real.getSupported() as SupportedResponse,
    verify: async (payment, terms) => (payment.resource?.url.endsWith("/refused") ? { isValid: false, invalidReason: "insufficient_funds" } : real.verify(payment, terms)),
    async settle(payment, terms) {
      const url = payment.resource?.url ?? "";
      if (url.endsWith("/unsettled")) return { ...pending, errorReason: "transaction_failed", transaction: "" };
      if (url.endsWith("/pending-unsent")) return { ...pending, transaction: `0x${"ab".repeat(32)}` };
      if (!url.endsWith("/pending")) return real.settle(payment, terms);
      if (!sent.has(url)) sent.set(url, (await real.settle(payment, terms)).transaction);
      return { ...pending, transaction: sent.get(url) ?? "" };
    },
  };
}

/** `more` adds routes, or replaces their handlers. */
export async function openMarket(chain: Chain, servers: Servers, more: Record<string, RequestHandler> = {}): Promise<Market> {
  const handlers = { ...HANDLERS, ...more };
  const facilitator = faulty(chain);
  let settling = 0;
  const settle: FacilitatorClient["settle"] = (...call) => {
    settling++;
    return facilitator.settle(...call).finally(() => settling--);
  };
  const server = new x402ResourceServer({ ...facilitator, settle }).register(chain.network, chain.serverScheme);
  server.registerExtension(createOfferReceiptExtension(chain.issuer));
  const route = (name: string) => ({
    accepts: {
      ...chain.terms,
      scheme: "exact",
      network: chain.network,
      maxTimeoutSeconds: name === "upfront-hang" ? 20 : 300,
      extra: name.startsWith("upfront") ? { paymentFlow: "upfront" } : {},
    },
    extensions: declareOfferReceiptExtension(),
  });

  const [served, paymentHeaders]: [string[], string[]] = [[], []];
  const app = express().use((request, _, next) => {
    paymentHeaders.push(...(request.headersDistinct["payment-signature"] ?? []));
    next();
  });
  app.use(paymentMiddleware(Object.fromEntries(Object.keys(handlers).map((name) => [`/${name}`, route(name)])), server));
  for (const [name, handle] of Object.entries({ ...handlers, free: deliver })) {
    app.all(`/${name}`, (request, response, next) => {
      served.push(name);
      return handle(request, response, next);
    });
  }
  const { url } = await servers.start(app, { allowsPages: false });
  return { url, served, paymentHeaders, idle: () => expect.poll(() => settling, { timeout: 120_000 }).toBe(0) };
}
