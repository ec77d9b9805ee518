import { useEffect, useMemo, useState } from "preact/hooks";
import type { Call, Failure, Job, JobState } from "./protocol.js";
import type { Trust } from "./trust.js";
import { newWorker } from "./trusted.js";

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

/** Runs `call`, and runs it again whenever the visitor changes whom they trust or ask. */
export function useJob<Result>(call: Call, trust: Trust): JobState<Result> {
  const job = useMemo(() => ({ call, options: optionsOf(trust) }), [call, trust]);
  const [latest, setLatest] = useState<{ job: Job; state: JobState<Result> }>();
  useEffect(() => start<Result>(job, (state) => setLatest({ job, state })), [job]);
  // A result must never stand under the name of a publisher that it was not checked against.
  return latest?.job === job ? latest.state : { isDone: false };
}

function optionsOf({ publisher, nodes, paymentNodes, folder }: Trust): Job["options"] {
  // The visitor's nodes replace the deployment's. The core adds the built-in ones of the payment chains.
  const deployment = { ...publisher.file, rpc: undefined, paymentRpcs: undefined };
  return { deployment, nodes, paymentNodes, offline: nodes.length === 0, reasonsIn: folder || undefined };
}
