// Runs each job in a worker, and remembers its result, so that going back asks nobody again.

import { useEffect, useState } from "preact/hooks";
import type { Call, Failure, Job, JobState } from "./protocol.js";
import type { Trust } from "./trust.js";
import { newWorker } from "./trusted.js";

const MOST_REMEMBERED = 20;

interface Started {
  state: JobState<unknown>;
  stop: () => void;
  onChange?: () => void;
}

/** The jobs by all that their result rests on, so that none stands under a publisher that it was not checked against. */
const jobs = new Map<string, Started>();
const numbers = new WeakMap<Blob, number>();

/** Runs a job in a worker of its own. The function that it returns stops it at once. */
function start<Result>(job: Job, onState: (state: JobState<Result>) => void): () => void {
  const worker = newWorker();
  worker.onmessage = ({ data }: MessageEvent<JobState<Result>>) => {
    if (data.isDone) worker.terminate();
    onState(data);
  };
  worker.onerror = () => onState({ isDone: true, result: { status: "error", error: "this browser could not start the checker" } });
  worker.postMessage(job);
  return () => {
    worker.onmessage = null;
    worker.terminate();
  };
}

export function resultOf<Result>(call: Call, trust?: Trust): Promise<Result | Failure> {
  return new Promise((resolve) => {
    start<Result>({ call, options: trust ? optionsOf(trust) : {} }, ({ isDone, result }) => isDone && result && resolve(result));
  });
}

function keyOf(job: Job): string {
  return JSON.stringify(job, (_, value: unknown) => {
    if (value instanceof Blob && !numbers.has(value)) numbers.set(value, Math.random());
    return value instanceof Blob ? numbers.get(value) : value;
  });
}

function drop(key: string): void {
  jobs.get(key)?.stop();
  jobs.delete(key);
}

/** Has the next view of `call` ask afresh. */
export function forget(call: Call | undefined, trust: Trust): void {
  if (call) drop(keyOf({ call, options: optionsOf(trust) }));
}

const isAudit = (key: string): boolean => key.startsWith('{"call":{"audit"');

/** An audit goes on while the visitor is elsewhere, until another is started. Any other job is stopped. */
export function useJob<Result>(call: Call, trust: Trust): JobState<Result> & { again: () => void } {
  const job = { call, options: optionsOf(trust) };
  const key = keyOf(job);
  const [, redraw] = useState({});
  if (!jobs.has(key)) {
    for (const [other, { state }] of jobs) {
      if (isAudit(other) ? isAudit(key) && !state.isDone : jobs.size >= MOST_REMEMBERED) drop(other);
    }
    const stop = start(job, (state) => {
      started.state = { ...started.state, ...state };
      started.onChange?.();
    });
    const started: Started = { state: { isDone: false }, stop };
    jobs.set(key, started);
  }
  const started = jobs.get(key) as Started;
  started.onChange = () => redraw({});
  useEffect(
    () => () => {
      if (!started.state.isDone && !isAudit(key) && jobs.get(key) === started) drop(key);
    },
    [started],
  );
  const again = (): void => {
    drop(key);
    redraw({});
  };
  return { ...(started.state as JobState<Result>), again };
}

function optionsOf({ publisher, nodes, paymentNodes, folder }: Trust): Job["options"] {
  // The visitor's nodes replace the deployment's. The core adds the built-in ones of the payment chains.
  const deployment = { ...publisher.file, rpc: undefined, paymentRpcs: undefined };
  const asLists = Object.fromEntries(Object.entries(paymentNodes).map(([network, urls]) => [network, [urls].flat()]));
  return { deployment, nodes, paymentNodes: asLists, offline: nodes.length === 0, reasonsIn: folder || undefined };
}
