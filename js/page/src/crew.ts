// The workers of one job: one that runs it, and helpers that start once it has many records to check.

import type { Errand, Job, JobState, Unpacked } from "./protocol.js";
import { newWorker } from "./trusted.js";

/** More would mostly wait for the job's own worker, which hashes and tallies what they check. */
const MOST_HELPERS = 6;
const HELPERS = Math.min(navigator.hardwareConcurrency || 1, MOST_HELPERS);

let unpacked: Unpacked = { module: undefined };

const pass = (errand: Errand, to: Worker): void => to.postMessage(errand, [errand.bytes.buffer]);

/** The function that it returns stops the job at once. */
export function start<Result>(job: Job, onState: (state: JobState<Result>) => void): () => void {
  const helpers = new Map<number, Worker>();
  const stop = (): void => {
    for (const worker of [leader, ...helpers.values()]) {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
    }
  };
  const tell = (state: JobState<Result>): void => {
    if (state.isDone) stop();
    onState(state);
  };
  const hire = <Message extends object>(onMessage: (message: Message) => void): Worker => {
    const worker = newWorker();
    worker.postMessage(unpacked);
    worker.onmessage = ({ data }: MessageEvent<Message | Unpacked>) => ("module" in data ? (unpacked = data) : onMessage(data));
    worker.onerror = () => tell({ isDone: true, result: { status: "error", error: "this browser could not start the checker" } });
    return worker;
  };
  const delegate = (errand: Errand): void => {
    const turn = errand.errand % HELPERS;
    const helper = helpers.get(turn) ?? hire<Errand>((answer) => pass(answer, leader));
    helpers.set(turn, helper);
    pass(errand, helper);
  };
  const leader = hire<JobState<Result> | Errand>((message) => ("errand" in message ? delegate(message) : tell(message)));
  leader.postMessage({ ...job, hasHelpers: HELPERS > 1 } satisfies Job);
  return stop;
}
