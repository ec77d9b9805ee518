// Follows the files that recorders write, and hands on each line once it is whole.

import { type FSWatcher, closeSync, openSync, readSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";

const RECORDING = /^(\d{4}-\d\d-\d\d)-(\d+)-[0-9a-f]+\.jsonl$/;
/** A shared disk may tell no watcher of another machine's writes. */
const POLL_MS = 1_000;
const DAY_MS = 86_400_000;
/** No event is longer, so a line that is can be passed over. */
const MAX_LINE_BYTES = 4_000_000;

export class Recordings {
  /** How far each file has been read. */
  private readonly offsets = new Map<string, number>();
  private readonly own = new Set<string>();
  private readonly buffer = Buffer.allocUnsafe(MAX_LINE_BYTES);
  private watcher: FSWatcher | undefined;
  private lastProblem = "";

  /** It first reads the files of the last `days` days, and of today. */
  constructor(
    private readonly folder: string,
    days: number,
    private readonly onLines: (lines: Uint8Array) => void,
    private readonly report: (cause: unknown) => void,
    private readonly signal?: AbortSignal,
  ) {
    this.readAll(days);
    // A call that began before midnight ends in yesterday's file.
    const timer = setInterval(() => (signal?.aborted ? clearInterval(timer) : this.readAll(1)), POLL_MS).unref();
  }

  /** Reads this process's files at once, so that a failure counts for the very next payment. */
  readOwn(): void {
    if (this.watcher) this.own.forEach((name) => this.read(name));
    else this.readAll(1);
  }

  private readAll(days: number): void {
    const since = new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
    for (const name of this.own) if (name < since) this.own.delete(name);
    this.unlessMissing(() => {
      this.watcher ??= watch(this.folder, { persistent: false, signal: this.signal }, (_, name) => name && this.read(name));
      this.watcher.removeAllListeners("error").on("error", () => (this.watcher = undefined));
    });
    this.unlessMissing(() => readdirSync(this.folder).filter((name) => name >= since).forEach((name) => this.read(name)));
  }

  private read(name: string): void {
    const writer = RECORDING.exec(name)?.[2];
    if (writer === undefined) return;
    if (writer === String(process.pid)) this.own.add(name);
    this.unlessMissing(() => {
      const file = openSync(join(this.folder, name), "r");
      try {
        while (this.readMore(name, file));
      } finally {
        closeSync(file);
      }
    });
  }

  /** Says whether there may be more. */
  private readMore(name: string, file: number): boolean {
    const offset = this.offsets.get(name) ?? 0;
    const length = readSync(file, this.buffer, 0, MAX_LINE_BYTES, offset);
    const whole = this.buffer.subarray(0, length).lastIndexOf("\n") + 1;
    const isFull = length === MAX_LINE_BYTES;
    this.offsets.set(name, offset + (whole === 0 && isFull ? length : whole));
    if (whole > 0) this.onLines(this.buffer.subarray(0, whole));
    return isFull;
  }

  /** The folder is made by the first purchase, and a file may be moved away. */
  private unlessMissing(step: () => void): void {
    try {
      step();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT" || String(error) === this.lastProblem) return;
      this.lastProblem = String(error);
      this.report(error);
    }
  }
}
