// Runs the built command in a scratch folder.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { json, text } from "node:stream/consumers";
import type { Readable } from "node:stream";

export const REPOSITORY = resolve(import.meta.dirname, "../../..");
export const COMMAND = process.env.OBSERVATION_ROOTS_COMMAND ?? join(REPOSITORY, "target/debug/command-under-test");

/** It has the real clients and the installed wheel, once `scripts/python-env` has run. */
export const PYTHON = join(REPOSITORY, "target/python/bin/python");

/** A file of the published data, which is not part of this repository. */
export function data(path: string): string {
  const root = process.env.OBSERVATION_ROOTS_DATA;
  if (!root) throw new Error("set OBSERVATION_ROOTS_DATA; see docs/development.md");
  return join(root, path);
}

export class Shell {
  readonly folder = mkdtempSync(join(tmpdir(), "observation-roots-"));
  /** Further variables for the command. */
  env: Record<string, string> = {};
  private readonly servers: ChildProcess[] = [];

  path(name: string): string {
    return join(this.folder, name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  write(name: string, contents: string | Uint8Array): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), contents);
    return this.path(name);
  }

  /** Runs a command that has to succeed, and gives what it prints. `texts` are further arguments, which may hold spaces. */
  async run(line: string, ...texts: string[]): Promise<string> {
    const child = this.start(line, texts);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    if (code !== 0) throw new Error(`${line} exited with ${code}: ${stdout}${stderr}`);
    return stdout.trim();
  }

  /** Runs a command with `--json`, whatever its exit code. */
  async json<Result>(line: string): Promise<Result> {
    return (await json(this.start(`${line} --json`).stdout)) as Result;
  }

  /** Starts `serve`, and gives its URL. */
  async serve(line: string): Promise<string> {
    const server = this.start(`serve ${line} --port 0`);
    this.servers.push(server);
    const [announcement] = await once(server.stdout, "data");
    return /http:\S+/.exec(String(announcement))?.[0] ?? "";
  }

  close(): void {
    this.servers.forEach((server) => server.kill());
    rmSync(this.folder, { recursive: true });
  }

  private start(line: string, texts: string[] = []): ChildProcess & { stdout: Readable; stderr: Readable } {
    return spawn(COMMAND, [...line.split(" "), ...texts], { cwd: this.folder, env: { HOME: this.folder, ...this.env } });
  }
}
