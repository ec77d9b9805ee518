// The recording on disk: a file of events for each process and UTC day.

import { randomBytes, randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { open } from "node:fs/promises";
import { join, resolve } from "node:path";

export interface Attempt {
  /** Adds an event. It is with the system at once, so it outlasts the process. */
  note(type: string, facts?: object): void;
  /** Waits for the answer, and notes if the seller's time limit passes first. */
  within<Answer>(timeLimitMs: number, call: () => Promise<Answer>): Promise<Answer>;
}

const MAX_TIMER_MS = 2 ** 31 - 1;

/** What a recorder has wrapped has its `dir` and its `url` under this key, so that a guard around it finds the recordings. */
export const RECORDS_INTO = Symbol.for("observation-roots.dir");

/** Containers share process ids, and may share a folder. */
const WRITER = `${process.pid}-${randomBytes(4).toString("hex")}`;

export class Journal {
  readonly bodies: string;
  readonly folder: string;
  private syncedFile = "";
  private mayEndInHalfALine = false;

  constructor(folder: string, private readonly onError: (error: Error) => unknown) {
    this.folder = resolve(folder);
    this.bodies = join(this.folder, "bodies");
  }

  /** A callback that throws or rejects must not break the purchase either. */
  readonly report = (cause: unknown): undefined => {
    const error = new Error(`a purchase could not be recorded in full: ${String(cause)}`, { cause });
    new Promise((done) => done(this.onError(error))).catch(() => undefined);
    return undefined;
  };

  /** Resolves once the attempt is on the disk itself, or has been reported as unwritten. */
  async begin(facts: object): Promise<Attempt> {
    const id = randomUUID();
    const start = now();
    // Later events go to this file too, even past midnight.
    const file = join(this.folder, `${start.slice(0, 10)}-${WRITER}.jsonl`);
    let unwritten = "";
    const write = (type: string, time: string, more: object): void => {
      unwritten += `${JSON.stringify({ type, id, time, ...more })}\n`;
      if (this.append(file, unwritten)) unwritten = "";
    };
    write("x402-attempt", start, { version: 1, ...facts });
    if (!unwritten) await this.sync(file).catch(this.report);
    const note: Attempt["note"] = (type, more = {}) => write(type, now(), more);
    const within: Attempt["within"] = async (timeLimitMs, call) => {
      const overdue = setTimeout(() => note("x402-overdue"), Math.min(timeLimitMs, MAX_TIMER_MS)).unref();
      try {
        return await call();
      } finally {
        clearTimeout(overdue);
      }
    };
    return { note, within };
  }

  private append(file: string, lines: string): boolean {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      appendFileSync(file, this.mayEndInHalfALine ? `\n${lines}` : lines, { mode: 0o600 });
      return true;
    } catch (error) {
      // Two days' files can be in use at once, so from here on every write starts a line of its own.
      this.mayEndInHalfALine = true;
      this.report(error);
      return false;
    }
  }

  private async sync(file: string): Promise<void> {
    await flush(file);
    if (file !== this.syncedFile) await flush(this.folder);
    this.syncedFile = file;
  }
}

function now(): string {
  return new Date(Date.now()).toISOString();
}

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}
