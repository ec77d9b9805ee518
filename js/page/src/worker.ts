// Runs one job, away from the thread that draws.

import type { Input } from "../../package/src/options.js";
import { run } from "../../package/src/task.js";
import type { Job, JobState, Source } from "./protocol.js";

const report = (state: JobState<unknown>): void => postMessage(state);

async function read(source: Source): Promise<Input> {
  if (source instanceof Blob) return source.arrayBuffer();
  return typeof source === "string" ? source : new URL(source.url);
}

async function work({ call, options }: Job): Promise<unknown> {
  if ("trust" in call) return run(() => ({ page: { trust: {} } }), { deployment: await read(call.trust) });
  if ("checkOptions" in call) return run(() => call, options);
  const [first, second] = await Promise.all("check" in call ? call.check.map(read) : []);
  return run((attach) => ({ page: first === undefined ? call : { check: { first: attach(first), second: attach(second) } } }), options, {
    onProgress: (progress) => report({ isDone: false, progress }),
    onPreview: (result) => report({ isDone: false, result }),
  });
}

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  void work(data)
    .catch((error: unknown) => ({ status: "error", error: String(error) }))
    .then((result) => report({ isDone: true, result }));
});
