// Runs one job, away from the thread that draws. A worker that is given no job helps one that has.

import { vouch } from "../../package/generated/core.js";
import type { Input } from "../../package/src/options.js";
import { type Attach, run } from "../../package/src/task.js";
import { loadWasm } from "../../package/src/wasm.js";
import type { Errand, Job, JobState, Source, Unpacked } from "./protocol.js";

const report = (state: JobState<unknown>): void => postMessage(state);
const send = (errand: Errand): void => postMessage(errand, { transfer: [errand.bytes.buffer] });
/** What waits for the answer to each errand. */
const waiting = new Map<number, (answer: Uint8Array) => void>();
let lastErrand = 0;

function askHelper(bytes: Uint8Array): Promise<Uint8Array> {
  const errand = ++lastErrand;
  send({ errand, bytes });
  return new Promise<Uint8Array>((resolve) => waiting.set(errand, resolve)).finally(() => waiting.delete(errand));
}

/** A helper that fails answers with nothing, and the job's worker then checks those lines itself. */
async function help({ errand, bytes }: Errand): Promise<void> {
  const answer = loadWasm().then(() => vouch(bytes));
  send({ errand, bytes: await answer.catch(() => new Uint8Array()) });
}

/** A failure to load shows in the job or the errand that follows. */
function load(given: Unpacked): void {
  const share = (module: ArrayBuffer): unknown => given.module ?? postMessage({ module } satisfies Unpacked);
  loadWasm(given.module).then(share, () => undefined);
}

async function read(source: Source): Promise<Input> {
  if (source instanceof Blob) return source.arrayBuffer();
  return typeof source === "string" ? source : new URL(source.url);
}

async function work({ call, options, hasHelpers }: Job): Promise<unknown> {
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
    onErrand: hasHelpers ? askHelper : undefined,
  });
}

addEventListener("message", ({ data }: MessageEvent<Unpacked | Job | Errand>) => {
  if ("module" in data) return load(data);
  // To a worker that has sent errands, one that comes is an answer.
  if ("errand" in data) return lastErrand > 0 ? waiting.get(data.errand)?.(data.bytes) : void help(data);
  void work(data)
    .catch((error: unknown) => ({ status: "error", error: String(error) }))
    .then((result) => report({ isDone: true, result }));
});
