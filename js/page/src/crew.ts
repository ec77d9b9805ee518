// The workers of one job: one that runs it, and helpers that start once it has many records to check.

import type { Errand, Job, JobState, Unpacked } from "./protocol.js";
import { newWorker } from "./trusted.js";

/** More would mostly wait for the job's own worker, which hashes and tallies what they check. */
const MOST_HELPERS = 6;
const HELPERS = Math.min(navigator.hardwareConcurrency || 1, MOST_HELPERS);

let unpacked: Unpacked = { module: undefined };

const pass = (errand: Errand, to: Worker): void => to.postMessage(errand, [errand.bytes.buffer]);

function hire<Message extends object>(onMessage: (message: Message) => void, onError: () => void): Worker {
  const worker = newWorker();
  worker.onmessage = ({ data }: MessageEvent<Message | Unpacked>) => ("module" in data ? (unpacked = data) : onMessage(data));
  worker.onerror = onError;
  worker.postMessage(unpacked);
  return worker;
}

/** If it breaks, each of its errands gets an empty answer, and the job's own worker checks those lines. */
class Helper {
  readonly worker = hire<Errand>(
    (answer) => this.answer(answer),
    () => this.giveUp(),
  );
  private readonly due = new Set<number>();
  private isBroken = false;

  constructor(private readonly leader: Worker) {}

  take(errand: Errand): void {
    this.due.add(errand.errand);
    if (this.isBroken) this.giveUp();
    else pass(errand, this.worker);
  }

  private answer(answer: Errand): void {
    if (this.due.delete(answer.errand)) pass(answer, this.leader);
  }

  private giveUp(): void {
    this.isBroken = true;
    for (const errand of this.due) this.answer({ errand, bytes: new Uint8Array() });
  }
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
  const delegate = (errand: Errand): void => (helpers[errand.errand % HELPERS] ??= new Helper(leader)).take(errand);
  const leader = hire<JobState<Result> | Errand>(
    (message) => ("errand" in message ? delegate(message) : tell(message)),
    () => tell({ isDone: true, result: { status: "error", error: "this browser could not start the checker" } }),
  );
  leader.postMessage({ ...job, hasHelpers: HELPERS > 1 } satisfies Job);
  return stop;
}
