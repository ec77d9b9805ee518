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
  const given = "check" in call ? [call.check.earlier, ...call.check.files] : [];
  const inputs = await Promise.all(given.map((file) => file && read(file.source)));
  const describe = (attach: Attach): object => {
    const [earlier, ...files] = given.map((file, number) => file && { name: file.name, source: attach(inputs[number]) });
    return "check" in call ? { check: { files, earlier } } : call;
  };
  return run((attach) => ({ page: describe(attach) }), options, {
    onProgress: (progress) => report({ isDone: false, progress }),
    onPreview: (result) => report({ isDone: false, result, progress: undefined }),
  });
}

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  void work(data)
    .catch((error: unknown) => ({ status: "error", error: String(error) }))
    .then((result) => report({ isDone: true, result }));
});
