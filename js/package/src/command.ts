#!/usr/bin/env node
// Starts the `observation-roots` command, which is in the package for this platform.

import { spawn } from "node:child_process";

import { findCommand } from "./binary.js";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"] as const;

function fail(cause: string): never {
  console.error(`error: ${cause}`);
  process.exit(2);
}

function pathOfCommand(): string {
  try {
    return findCommand();
  } catch (error) {
    return fail((error as Error).message);
  }
}

const command = spawn(pathOfCommand(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of SIGNALS) process.on(signal, () => command.kill(signal));
command.on("error", (error) => fail(`the command cannot be started: ${error.message}`));
command.on("exit", (code, signal) => {
  // An exit code is a verdict, so a command that was killed must not be given one.
  for (const handled of SIGNALS) process.removeAllListeners(handled);
  process.exitCode = code ?? 2;
  if (signal) process.kill(process.pid, signal);
});
