// Has Codama write the client for @solana/kit, from the IDL, into the folder that it is given.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type AnchorIdl, rootNodeFromAnchor } from "@codama/nodes-from-anchor";
import { renderVisitor } from "@codama/renderers-js";
import * as codama from "codama";
import idl from "../idl/observation_roots.json" with { type: "json" };

const folder = process.argv[2] ?? "";

// A log's day holds a `DayRoot`, and Codama lets no account be a field. So that field gets a type of its own.
const asField = { ...idl.types.find(({ name }) => name === "DayRoot"), name: "RootOfDay" };
const types: unknown[] = JSON.parse(JSON.stringify(idl.types).replace('"defined":{"name":"DayRoot"}', '"defined":{"name":"RootOfDay"}'));
const client = codama.createFromRoot(rootNodeFromAnchor({ ...idl, types: [...types, asField] } as AnchorIdl));

function pda(name: string, prefix: string, seeds: Record<string, codama.TypeNode>): codama.PdaNode {
  const variables = Object.entries(seeds).map(([seed, type]) => codama.variablePdaSeedNode(seed, type));
  return codama.pdaNode({ name, seeds: [codama.constantPdaSeedNodeFromString("utf8", prefix), ...variables] });
}

// Codama cannot follow the IDL to a seed that lies inside an argument.
const [key, day] = [codama.publicKeyTypeNode(), codama.numberTypeNode("u32")];
const digest = codama.fixedSizeTypeNode(codama.bytesTypeNode(), 32);
client.update(
  codama.addPdasVisitor({
    observationRoots: [
      pda("dayRoot", "root", { day }),
      pda("logDay", "day", { log: key, day }),
      pda("retraction", "retraction", { history: key, digest }),
    ],
  }),
);

// Codama would derive a default account under the address on mainnet, whichever program it is given.
function forAnyAddress(node: codama.Node): codama.Node {
  codama.assertIsNode(node, "instructionAccountNode");
  if (node.name === "systemProgram") return node;
  return { ...node, defaultValue: node.name === "program" ? codama.programIdValueNode() : undefined };
}
client.update(codama.bottomUpTransformerVisitor([{ select: "[instructionAccountNode]", transform: forAnyAddress }]));

await client.accept(renderVisitor(folder));

// Node.js finds a module's types only if each relative import names its file.
for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"))) {
  const file = join(folder, name);
  const inFull = (_: string, path: string): string =>
    `from "${path}${existsSync(join(dirname(file), path, "index.ts")) ? "/index" : ""}.js"`;
  writeFileSync(file, readFileSync(file, "utf8").replace(/from "(\.[^"]*)"/g, inFull));
}
