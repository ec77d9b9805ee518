// A buyer's folder with the packed recorder, on a clock that is set back so that its day has ended.

import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { test as base } from "./fixtures.js";
import type { Chain } from "./market.js";
import { REPOSITORY, Shell } from "./shell.js";

export type Recorder = typeof import("observation-roots/recorder");
export type Guard = typeof import("observation-roots/guard");

export interface StoredRecord {
  file: string;
  id: string;
  resourceUrl: string;
  payment: { transaction: string; scheme: string };
  scope: { doesNotProve: string[] };
  verdict: { code: string; reason: string; checks: { sellerReceiptValid: boolean | null } };
}

const DAY_MS = 86_400_000;
const realNow = Date.now;
const realFetch = fetch;

/** The x402 packages default to public hosts. */
const loopbackFetch: typeof fetch = (input, init) => {
  const { hostname } = new URL(input instanceof Request ? input.url : input);
  return hostname === "127.0.0.1" ? realFetch(input, init) : Promise.reject(new Error(`${hostname} is not loopback`));
};

export class Buyer extends Shell {
  readonly startOfYesterday = (Math.floor(realNow() / DAY_MS) - 1) * DAY_MS;
  shiftMs = 0;

  setClock(time: number): void {
    this.shiftMs = time - realNow();
    Date.now = () => realNow() + this.shiftMs;
  }

  /** Gives a Node.js process the same clock. */
  get nodeOptions(): string {
    return `--require ${this.write("clock.cjs", `const { now } = Date; Date.now = () => now() + ${this.shiftMs};`)}`;
  }

  /** Has the command run on the next day, which needs Debian's `libfaketime`. */
  waitForTomorrow(): void {
    const library = readdirSync("/usr/lib").map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`).find(existsSync) ?? "";
    this.env = { LD_PRELOAD: library, FAKETIME: "+86400", FAKETIME_DONT_FAKE_MONOTONIC: "1", NO_FAKE_STAT: "1" };
  }

  async setUpJob(chain?: Pick<Chain, "network" | "url">): Promise<void> {
    await this.run("new .");
    rmSync(this.path("input"), { recursive: true });
    const firstDay = new Date(this.startOfYesterday - DAY_MS).toISOString().slice(0, 10);
    this.write("observation-roots.toml", this.read("observation-roots.toml").replace(/^first_day = .*/m, `first_day = ${firstDay}`));
    if (chain) this.useNodeOf(chain);
  }

  useNodeOf({ network, url }: Pick<Chain, "network" | "url">): void {
    this.write("observation-roots.toml", `${this.read("observation-roots.toml")}\npayment_rpcs = { "${network}" = "${url}" }\n`);
  }

  files(folder: string, pattern: RegExp): string[] {
    const names = readdirSync(this.path(folder), { recursive: true, encoding: "utf8" });
    return names.filter((name) => pattern.test(name)).sort().map((name) => `${folder}/${name}`);
  }

  recording(): string {
    return this.files("input", /\.jsonl$/).map((file) => this.read(file)).join("");
  }

  records(): StoredRecord[] {
    return this.files("work", /^[\d-]+\/obs_.*\.json$/).map((file) => ({ file, ...JSON.parse(this.read(file)) }));
  }
}

export const test = base.extend<{ buyer: Buyer }, { recorder: Recorder; guard: Guard }>({
  guard: [
    async ({ project }, use) => {
      await use(await import(pathToFileURL(project.write("guard.mjs", 'export * from "observation-roots/guard";')).href));
    },
    { scope: "worker" },
  ],
  recorder: [
    async ({ project }, use) => {
      await use(await import(pathToFileURL(project.write("recorder.mjs", 'export * from "observation-roots/recorder";')).href));
    },
    { scope: "worker" },
  ],
  buyer: async ({ project }, use) => {
    const buyer = new Buyer();
    mkdirSync(buyer.path("node_modules"));
    symlinkSync(project.path("node_modules/observation-roots"), buyer.path("node_modules/observation-roots"));
    for (const name of ["@x402", "viem"]) symlinkSync(join(REPOSITORY, "node_modules", name), buyer.path(`node_modules/${name}`));
    buyer.setClock(buyer.startOfYesterday + DAY_MS / 2);
    globalThis.fetch = loopbackFetch;
    await use(buyer);
    globalThis.fetch = realFetch;
    Date.now = realNow;
    buyer.close();
  },
});
