// Runs each job in a worker, and remembers its result, so that going back asks nobody again.

import { useLayoutEffect, useState } from "preact/hooks";
import { start } from "./crew.js";
import type { Call, Failure, Job, JobState } from "./protocol.js";
import type { Trust } from "./trust.js";

const MOST_REMEMBERED = 20;

interface Started {
  isAudit: boolean;
  state: JobState<unknown>;
  stop: () => void;
  onChange?: () => void;
}

/** The jobs by all that their result rests on, so that none stands under a publisher that it was not checked against. */
const jobs = new Map<string, Started>();
const numbers = new WeakMap<Blob, number>();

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

/** An audit goes on while the visitor is elsewhere, until another is started. */
function begin(key: string, job: Job): Started {
  const isAudit = "audit" in job.call;
  for (const [itsKey, other] of jobs) {
    if (other.isAudit ? isAudit && !other.state.isDone : jobs.size >= MOST_REMEMBERED) drop(itsKey);
  }
  const stop = start(job, (state) => {
    started.state = { ...started.state, ...state };
    started.onChange?.();
  });
  const started: Started = { isAudit, state: { isDone: false }, stop };
  jobs.set(key, started);
  return started;
}

/** Any job but an audit is stopped when its view is left. */
export function useJob<Result>(call: Call, trust: Trust): JobState<Result> & { again: () => void } {
  const job = { call, options: optionsOf(trust) };
  const key = keyOf(job);
  const [, redraw] = useState({});
  const [attempt, setAttempt] = useState(0);
  useLayoutEffect(() => {
    const started = jobs.get(key) ?? begin(key, job);
    started.onChange = () => redraw({});
    return () => {
      if (!started.state.isDone && !started.isAudit && jobs.get(key) === started) drop(key);
    };
  }, [key, attempt]);
  const again = (): void => {
    drop(key);
    setAttempt(attempt + 1);
  };
  return { ...((jobs.get(key)?.state ?? { isDone: false }) as JobState<Result>), again };
}

function optionsOf({ publisher, nodes, paymentNodes, folder }: Trust): Job["options"] {
  // The visitor's nodes replace the deployment's. The core adds the built-in ones of the payment chains.
  const deployment = { ...publisher.file, rpc: undefined, paymentRpcs: undefined };
  const asLists = Object.fromEntries(Object.entries(paymentNodes).map(([network, urls]) => [network, [urls].flat()]));
  return { deployment, nodes, paymentNodes: asLists, offline: nodes.length === 0, reasonsIn: folder || undefined };
}
