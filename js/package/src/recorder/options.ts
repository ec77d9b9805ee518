import { Journal } from "./journal.js";
import type { JunkTest } from "./junk.js";
import { Messages } from "./messages.js";

export interface RecorderOptions {
  /** The job's input folder. It gets a file for each process and UTC day. */
  dir: string;
  /** Also keeps each response's body, in `bodies` below `dir`, so that it can be disclosed. */
  keepBodies?: boolean;
  /** Says that a success was of no use, once its body has been read. The record is then a MISMATCH, in the buyer's own judgement. */
  isJunk?: JunkTest;
  /** Is told when a purchase cannot be recorded in full. The purchase goes on. The default is a process warning. */
  onError?: (error: Error) => void;
}

export const MAX_REQUEST_BODY_BYTES = 100_000;

/** What the options come to. */
export interface Recorder {
  journal: Journal;
  messages: Messages;
  keepBodies: boolean;
  isJunk: JunkTest | undefined;
}

export function recorderOf(options: RecorderOptions): Recorder {
  const { dir, keepBodies = false, isJunk, onError = (error) => process.emitWarning(error), ...others } = options;
  if (typeof dir !== "string") throw new TypeError("expected options with `dir`, the job's input folder");
  if (isJunk !== undefined && typeof isJunk !== "function") throw new TypeError("expected `isJunk` to be a function");
  for (const name of Object.keys(others)) throw new TypeError(`the recorder has no option \`${name}\``);
  const journal = new Journal(dir, onError);
  return { journal, messages: new Messages(journal.report), keepBodies, isJunk };
}
