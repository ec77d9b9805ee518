#!/usr/bin/env node

import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { USAGE, readSettings } from "./settings.js";
import { createServer } from "./tools.js";

try {
  const settings = await readSettings(process.argv.slice(2), process.env);
  if (settings) serveStdio(() => createServer(settings));
  else console.log(USAGE);
} catch (error) {
  console.error(`observation-roots-mcp: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
