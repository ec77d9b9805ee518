// The workers of one job: one that runs it, and helpers that start once it has many records to check.

import type { Errand, Job, JobState, Unpacked } from "./protocol.js";
import { newWorker } from "./trusted.js";

/** More would mostly wait for the job's own worker, which hashes and tallies what they check. */
const MOST_HELPERS = 6;
const HELPERS = Math.min(navigator.hardwareConcurrency || 1, MOST_HELPERS);

interface Helper {
  worker: Worker;
  take: (errand: Errand) => void;
}

let unpacked: Unpacked = { module: undefined };

const pass = (errand: Errand, to: Worker): void => to.postMessage(errand, [errand.bytes.buffer]);

function hire<Message extends object>(onMessage: (message: Message) => void, onError: () => void): Worker {
  const worker = newWorker();
  worker.onmessage = ({ data }: MessageEvent<Message | Unpacked>) => ("module" in data ? (unpacked = data) : onMessage(data));
  worker.onerror = onError;
  worker.postMessage(unpacked);
  return worker;
}

/** The function that it returns stops the job at once. */
export function start<Result>(job: Job, onState: (state: JobState<Result>) => void): () => void {
  const helpers: Helper[] = [];
  const stop = (): void => {
    for (const worker of [leader, ...helpers.flatMap((helper) => helper.worker)]) {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
    }
  };
  const tell = (state: JobState<Result>): void => {
    if (state.isDone) stop();
    onState(state);
  };
  // A helper that breaks is let go, and the job's own worker checks the lines that get no answer.
  const hireHelper = (): Helper => {
    const due = new Set<number>();
    const answer = (errand: Errand): unknown => due.delete(errand.errand) && pass(errand, leader);
    const giveUp = (): void => due.forEach((errand) => answer({ errand, bytes: new Uint8Array() }));
    let isBroken = false;
    const worker = hire<Errand>(answer, () => ((isBroken = true), giveUp()));
    return { worker, take: (errand) => (due.add(errand.errand), isBroken ? giveUp() : pass(errand, worker)) };
  };
  const delegate = (errand: Errand): void => (helpers[errand.errand % HELPERS] ??= hireHelper()).take(errand);
  const leader = hire<JobState<Result> | Errand>(
    (message) => ("errand" in message ? delegate(message) : tell(message)),
    () => tell({ isDone: true, result: { status: "error", error: "this browser could not start the checker" } }),
  );
  leader.postMessage({ ...job, hasHelpers: HELPERS > 1 } satisfies Job);
  return stop;
}
