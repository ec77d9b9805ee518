// Keeps the core's memory fresh, from the job, from other publishers and from the recordings.

import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { findCommand } from "../binary.js";
import type { Advice } from "../generated.js";
import { hear, newMemory } from "../index.js";
import type { Publisher } from "../options.js";
import type { Failure } from "../results.js";
import { Recordings } from "./recordings.js";

export interface Sources {
  /** The folder of the recordings, which every process of a fleet reads. The default is that of the recorder that is wrapped. */
  dir?: string;
  /** The job's config, or its folder. Its records, its look-ups of payments and its `publishers` then count too. */
  job?: string;
  /** The `observation-roots` command that reads the job. The default is the one that npm has installed. */
  command?: string;
  /** Other buyers, whose public records count too. */
  publishers?: Publisher[];
  /** How often the job and the publishers are read again. The default is five minutes. */
  refreshMs?: number;
  /** Ends the work in the background. */
  signal?: AbortSignal;
}

type Memory = Awaited<ReturnType<typeof newMemory>>;

const USUAL_REFRESH_MS = 300_000;
/** The first purchase waits this long for the job and the publishers. */
const MAX_FIRST_WAIT_MS = 10_000;
const MAX_COMMAND_MS = 1_800_000;
/** A job speaks for all but the newest calls. Without one, the recordings are all that is known of 30 days. */
const DAYS_OF_RECORDINGS = { besideJob: 1, alone: 30 };

export class Evidence {
  private readonly ready: Promise<Memory>;
  private recordings: Recordings | undefined;
  /** The last that the job has said, and when it was asked. */
  private ofJob = { heard: [] as string[], askedAt: 0 };

  constructor(private readonly sources: Sources, private readonly report: (cause: unknown) => void) {
    const { dir, job, publishers, refreshMs = USUAL_REFRESH_MS } = sources;
    if (!dir && !job && !publishers?.length) {
      throw new TypeError("the guard has no evidence; wrap the recorder, as in guard(record(fetch, { dir })), or give `dir`, `job` or `publishers`");
    }
    if (!(refreshMs >= 1 && refreshMs < 2 ** 31)) throw new TypeError("expected `refreshMs` to be a number of milliseconds");
    this.ready = this.start(job === undefined ? undefined : configAt(job), refreshMs);
  }

  /** The advice on each way to pay, the worst first. There is none if the URL cannot be read. */
  async advise(url: string, accepts: object[]): Promise<Advice[]> {
    const memory = await this.ready;
    this.recordings?.readOwn();
    const result: Advice[] | Failure = JSON.parse(memory.advise(url, JSON.stringify(accepts), Date.now()));
    if (!("error" in result)) return result;
    this.report(result.error);
    return [];
  }

  private async start(config: string | undefined, refreshMs: number): Promise<Memory> {
    const { dir, publishers = [], signal } = this.sources;
    const memory = await newMemory();
    const days = config ? DAYS_OF_RECORDINGS.besideJob : DAYS_OF_RECORDINGS.alone;
    if (dir) this.recordings = new Recordings(resolve(dir), days, (lines) => memory.read(lines), this.report, signal);
    // Until a source has answered, the core must know that it is missing.
    if (config) this.ofJob.heard = [unheard("the job", "it has not answered yet")];
    this.tell(memory, publishers.map((_, number) => unheard(`publisher ${number + 1}`, "it has not answered yet")));

    const first = this.refresh(memory, config);
    void first.then(async () => {
      while (await sleep(refreshMs, true, { ref: false, signal }).catch(() => false)) await this.refresh(memory, config);
    });
    const hasAnswered = new AbortController();
    await Promise.race([first, sleep(MAX_FIRST_WAIT_MS, undefined, hasAnswered).catch(() => undefined)]);
    hasAnswered.abort();
    return memory;
  }

  private async refresh(memory: Memory, config: string | undefined): Promise<void> {
    const { publishers = [], signal } = this.sources;
    const ofPublisher = async (publisher: Publisher, number: number): Promise<string> => {
      const { text, failure } = await hear(publisher, number, { signal });
      if (failure) this.report(failure.error);
      return text;
    };
    try {
      const [heard] = await Promise.all([Promise.all(publishers.map(ofPublisher)), config && this.askJob(config)]);
      this.tell(memory, heard);
    } catch (error) {
      if (!signal?.aborted) this.report(error);
    }
  }

  private tell(memory: Memory, ofPublishers: string[]): void {
    const { heard, askedAt } = this.ofJob;
    const { error } = JSON.parse(memory.hear(`[${[...heard, ...ofPublishers]}]`, askedAt || Date.now()));
    if (error) this.report(error);
  }

  /** What the job said before stands if it cannot be asked now. */
  private async askJob(config: string): Promise<void> {
    const { command, dir, signal } = this.sources;
    const askedAt = Date.now();
    try {
      const args = ["check", "--evidence", "--json", `--config=${config}`, ...(dir ? [`--recordings=${dir}`] : [])];
      const printed = await printedBy(command ?? findCommand(), args, signal);
      const { testimonies, stray, error }: { testimonies: { problems: string[] }[]; stray?: string; error?: string } = JSON.parse(printed);
      if (error) throw new Error(error);
      if (stray) this.report(stray);
      testimonies.flatMap(({ problems }) => problems.slice(0, 1)).forEach(this.report);
      this.ofJob = { heard: testimonies.map((testimony) => JSON.stringify({ testimony })), askedAt };
    } catch (error) {
      if (!signal?.aborted) this.report(error);
      if (!this.ofJob.askedAt) this.ofJob.heard = [unheard("the job", (error as Error).message)];
    }
  }
}

function unheard(publisher: string, error: string): string {
  return JSON.stringify({ failure: { publisher, error } });
}

/** It throws if nothing is there, since a guard without its job would let everything through. */
function configAt(job: string): string {
  const config = statSync(job, { throwIfNoEntry: false })?.isDirectory() ? join(job, "observation-roots.toml") : job;
  if (!existsSync(config)) throw new Error(`the guard's \`job\` names no config: there is no ${config}`);
  return resolve(config);
}

function printedBy(command: string, args: string[], signal: AbortSignal | undefined): Promise<string> {
  return new Promise((done, fail) => {
    const options = { signal, timeout: MAX_COMMAND_MS, maxBuffer: Infinity };
    const child = execFile(command, args, options, (error, printed) => (printed ? done(printed) : fail(error)));
    // A buyer that has finished must not wait for a refresh.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as { unref?: () => void } | null)?.unref?.();
  });
}
