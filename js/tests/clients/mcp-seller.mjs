// An MCP server on standard input and output, whose tools are the routes of an x402 seller. It dies if a call is cut.

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const server = new Server({ name: "seller", version: "1" }, { capabilities: { tools: {} } });
const decoded = (header) => (header ? JSON.parse(atob(header)) : undefined);

server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: ["ok", "redirect", "flaky"].map((name) => ({ name: `upfront-${name}`, inputSchema: { type: "object" } })) }));
server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, _meta } }) => {
  const payment = _meta?.["x402/payment"];
  const die = () => process.exit(1);
  const response = await fetch(process.argv[2] + name, { headers: payment && { "payment-signature": btoa(JSON.stringify(payment)) } }).catch(die);
  const text = await response.text().catch(die);
  const terms = decoded(response.headers.get("payment-required"));
  if (terms) return { isError: true, structuredContent: terms, content: [{ type: "text", text: JSON.stringify(terms) }] };
  return { isError: !response.ok, content: [{ type: "text", text }], _meta: { "x402/payment-response": decoded(response.headers.get("payment-response")) } };
});
process.stdin.on("end", () => process.exit());
await server.connect(new StdioServerTransport());
