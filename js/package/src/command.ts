#!/usr/bin/env node
// Starts the `observation-roots` command, which is in the package for this platform.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"] as const;
const holder = `observation-roots-${process.platform}-${process.arch}`;

function fail(cause: string): never {
  console.error(`error: ${cause}`);
  process.exit(2);
}

function findCommand(): string {
  try {
    return createRequire(import.meta.url).resolve(`${holder}/observation-roots`);
  } catch {
    return fail(`the command is in the package ${holder}, which is not installed; add it, or build the command with cargo`);
  }
}

const command = spawn(findCommand(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of SIGNALS) process.on(signal, () => command.kill(signal));
command.on("error", (error) => fail(`the command in ${holder} cannot be started: ${error.message}`));
command.on("exit", (code, signal) => {
  // An exit code is a verdict, so a command that was killed must not be given one.
  for (const handled of SIGNALS) process.removeAllListeners(handled);
  process.exitCode = code ?? 2;
  if (signal) process.kill(process.pid, signal);
});
