// Runs one job, away from the thread that draws.

import type { Input } from "../../package/src/options.js";
import { type Attach, run } from "../../package/src/task.js";
import type { Job, JobState, Source } from "./protocol.js";

const report = (state: JobState<unknown>): void => postMessage(state);

async function read(source: Source): Promise<Input> {
  if (source instanceof Blob) return source.arrayBuffer();
  return typeof source === "string" ? source : new URL(source.url);
}

async function work({ call, options }: Job): Promise<unknown> {
  if ("trust" in call) return run(() => ({ page: { trust: {} } }), { deployment: await read(call.trust) });
  if ("checkOptions" in call) return run(() => call, options);
  const files = await Promise.all(("check" in call ? call.check : "checkAll" in call ? call.checkAll : []).map(read));
  const describe = (attach: Attach): object => {
    if ("check" in call) return { check: { first: attach(files[0]), second: attach(files[1]) } };
    return "checkAll" in call ? { checkAll: { files: files.map(attach) } } : call;
  };
  return run((attach) => ({ page: describe(attach) }), options, {
    onProgress: (progress) => report({ isDone: false, progress }),
    onPreview: (result) => report({ isDone: false, result }),
  });
}

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  void work(data)
    .catch((error: unknown) => ({ status: "error", error: String(error) }))
    .then((result) => report({ isDone: true, result }));
});
