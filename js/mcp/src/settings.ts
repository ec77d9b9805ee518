// Whom the server trusts and whom it may call. It is all fixed here, at the start.

import { readFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { type Deployment, type Options, checkOptions, readDeployment } from "observation-roots";
import { PublicFolder } from "./folder.js";

export const USAGE = `An MCP server, on standard input and output, that verifies and finds x402 purchase records.

Usage: observation-roots-mcp [OPTIONS]

  --deployment NAME|FILE|URL  Whom to trust [env: OBSERVATION_ROOTS_DEPLOYMENT] [default: vet402]
  --in URL                    The publisher's public folder [default: the deployment's index]
  -u, --url URL               A Solana node; can be repeated [env: OBSERVATION_ROOTS_URL] [default: the deployment's]
  --payment-rpc NETWORK=URL   A node of a payment chain, as in eip155:8453=https://…; can be repeated
  --offline                   Ask no chain`;

export interface Settings {
  deployment: Deployment;
  folder: PublicFolder | undefined;
  options: Options;
}

/** Gives nothing if only the usage is wanted. */
export async function readSettings(args: string[], env: NodeJS.ProcessEnv): Promise<Settings | undefined> {
  const { values, positionals } = parseArgs({
    args,
    // Its own message would quote a stray word, which may be a node's URL with a key in it.
    allowPositionals: true,
    options: {
      deployment: { type: "string", default: env.OBSERVATION_ROOTS_DEPLOYMENT || "vet402" },
      in: { type: "string" },
      url: { type: "string", short: "u", multiple: true },
      "payment-rpc": { type: "string", multiple: true, default: [] },
      offline: { type: "boolean", default: false },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return undefined;
  if (positionals.length > 0) throw new Error("every value needs its option; see --help");

  const { index, ...trusted } = await loadDeployment(values.deployment);
  const folderUrl = values.in ?? index;
  const folder = folderUrl === undefined ? undefined : new PublicFolder(folderUrl);
  // The Tempo check reads the index, which must be the one inside the folder.
  const deployment = { ...trusted, index: folder && index && new URL("index.json", folder.prefix).href };
  const options: Options = {
    deployment,
    nodes: values.url ?? (env.OBSERVATION_ROOTS_URL || []),
    paymentNodes: byNetwork(values["payment-rpc"]),
    offline: values.offline,
    // A POST goes to a node, and no tool takes one as an argument. A GET may come of a URL or a redirect.
    fetch: async (url, init) =>
      init.method === "POST" || folder?.holds(url) ? fetch(url, init) : new Response(null, { status: 403 }),
  };
  await checkOptions(options).catch((error: Error) => {
    throw new Error(`${error.message}; see --url and --payment-rpc`);
  });
  return { deployment, folder, options };
}

async function loadDeployment(name: string): Promise<Deployment> {
  if (name === "vet402") return readDeployment(name);
  return readDeployment(name.includes("://") ? parseUrl(name) : await readFile(name));
}

function parseUrl(text: string): URL {
  if (!URL.canParse(text)) throw new Error("--deployment is not a URL");
  return new URL(text);
}

function byNetwork(pairs: string[]): Record<string, string[]> {
  const nodes = new Map<string, string[]>();
  for (const pair of pairs) {
    const [, network, url] = /^([^=/]+)=(.+)$/.exec(pair) ?? [];
    if (!network || !url) throw new Error("--payment-rpc takes NETWORK=URL");
    nodes.set(network, [...(nodes.get(network) ?? []), url]);
  }
  return Object.fromEntries(nodes);
}
