// Usage: check.mts records SCHEMA FILE... | check.mts rows SCHEMA FILE
// Prints one word for each record or row.

import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { type Observation, isGenuine } from "./observation.mts";

async function main(mode: string, schema: string, files: string[]): Promise<void> {
  const fits = new Ajv({ strict: false }).compile(JSON.parse(readFileSync(schema, "utf8")));
  for (const text of files.map((file) => readFileSync(file, "utf8"))) {
    if (mode === "rows") {
      for (const row of text.trim().split("\n")) {
        console.log(fits(JSON.parse(row)) ? "ok" : "schema");
      }
      continue;
    }
    const record: Observation = JSON.parse(text);
    if (!fits(record)) console.log("schema");
    else if (`${JSON.stringify(record, null, 2)}\n` !== text) console.log("bytes");
    else console.log((await isGenuine(record)) ? "ok" : "forged");
  }
}

const [mode = "", schema = "", ...files] = process.argv.slice(2);
void main(mode, schema, files);
