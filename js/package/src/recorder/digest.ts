// Hashes a body as it passes, and may keep it under that hash.

import { createHash, randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

export class BodyDigest {
  bytes = 0;
  private readonly hash = createHash("sha256");
  /** Where the copy grows until its hash is known. */
  private partial: string | undefined;

  constructor(folder: string | undefined, private readonly report: (error: unknown) => void) {
    this.partial = folder && join(folder, `.${randomUUID()}.part`);
    this.keep((partial) => mkdirSync(dirname(partial), { recursive: true, mode: 0o700 }));
  }

  add(chunk: Uint8Array): void {
    this.hash.update(chunk);
    this.bytes += chunk.length;
    this.keep((partial) => appendFileSync(partial, chunk, { mode: 0o600 }));
  }

  finish(isWorthKeeping: boolean): { bytes: number; bodySha256: string } {
    // An empty body has no file yet.
    this.add(new Uint8Array());
    const bodySha256 = this.hash.digest("hex");
    this.keep((partial) => (isWorthKeeping ? renameSync(partial, join(dirname(partial), bodySha256)) : rmSync(partial)));
    return { bytes: this.bytes, bodySha256 };
  }

  /** After one failure the copy has a gap, so it is given up. */
  private keep(step: (partial: string) => unknown): void {
    try {
      if (this.partial) step(this.partial);
    } catch (error) {
      this.partial = undefined;
      this.report(error);
    }
  }
}
