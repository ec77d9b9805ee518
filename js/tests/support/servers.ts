// Servers on loopback that stand between a client and the real thing, to inject faults.

import { once } from "node:events";
import { type IncomingMessage, type Server, type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export interface Listening {
  url: string;
  /** The method and the path of each request so far. */
  requests: string[];
}

export class Servers {
  private readonly running: Server[] = [];

  async start(handle: Handler, { allowsPages = true } = {}): Promise<Listening> {
    const requests: string[] = [];
    const server = createServer((request, response) => {
      requests.push(`${request.method} ${request.url}`);
      if (allowsPages) response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
      if (allowsPages && request.method === "OPTIONS") response.end();
      else handle(request, response);
    });
    this.running.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, requests };
  }

  /** The URL of a port on which nothing listens any more. */
  async down(): Promise<string> {
    const { url } = await this.start(() => undefined);
    await new Promise((closed) => this.running.pop()?.close(closed));
    return url;
  }

  /** It takes each request and never answers. */
  silent(): Promise<Listening> {
    return this.start(() => undefined);
  }

  /** It answers 403 with no CORS headers, as Solana's public node does to a page. */
  refusingOrigins(): Promise<Listening> {
    return this.start((_, response) => response.writeHead(403).end(), { allowsPages: false });
  }

  /** Passes JSON-RPC on to `node`, except for the methods that have a result here. */
  node(node: string, results: Record<string, unknown> = {}): Promise<Listening> {
    return this.start(async (request, response) => {
      const body = await text(request);
      const { method } = JSON.parse(body);
      if (method in results) return response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result: results[method] }));
      const answer = await fetch(node, { method: "POST", body, headers: { "content-type": "application/json" } });
      return response.end(await answer.text());
    });
  }

  withoutHistory(node: string): Promise<Listening> {
    return this.node(node, { getTransaction: null, getSignaturesForAddress: [] });
  }

  /** Passes downloads on to `folder`, and keeps those that `isHeld` waiting for ever. */
  host(folder: string, isHeld: (path: string) => boolean = () => false): Promise<Listening> {
    return this.start(async ({ url = "" }, response) => {
      if (isHeld(url)) return;
      const answer = await fetch(new URL(url, folder));
      response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
      response.end(Buffer.from(await answer.arrayBuffer()));
    });
  }

  /** The same, but it answers with the status that `fault` gives, if that gives one. */
  faultyHost(folder: string, fault: (path: string) => number | undefined): Promise<Listening> {
    return this.start(async ({ url = "" }, response) => {
      const status = fault(url);
      const answer = status ? new Response(null, { status }) : await fetch(new URL(url, folder));
      response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
    });
  }

  close(): void {
    this.running.forEach((server) => server.close().closeAllConnections());
  }
}
