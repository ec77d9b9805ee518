// Drives one call of the Rust core, which asks for each request and each wait with a message.

import { Task } from "../generated/core.js";
import { type HttpRequest, type Reply, exchange } from "./exchange.js";
import type { Fetch, Input, Options, Progress } from "./options.js";
import { loadWasm } from "./wasm.js";

/** `js/wasm/src/message.rs` is the other side. */
type Message<Result> =
  | { type: "fetch"; id: number; request: HttpRequest }
  | { type: "sleep"; id: number; milliseconds: number }
  | { type: "errand"; id: number }
  | ({ type: "progress" } & Progress)
  | { type: "preview" | "done"; result: Result };

/** Hands a file over to the core, and gives what stands for it in a call. */
export type Attach = (input: Input | undefined) => unknown;

export interface Listeners<Result> {
  onProgress?: (progress: Progress) => void;
  onPreview?: (result: Result) => void;
  /** Has another thread run `vouch` on these lines. Without it, this thread checks them all. */
  onErrand?: (lines: Uint8Array) => Promise<Uint8Array>;
}

export async function run<Result>(
  describe: (attach: Attach) => object,
  { fetch = globalThis.fetch, signal, deployment, nodes, ...rest }: Options,
  listeners: Listeners<Result> = {},
): Promise<Result> {
  await loadWasm();
  signal?.throwIfAborted();
  const task = new Task();
  const ended = new AbortController();
  try {
    const attach: Attach = (input) => attachTo(task, input);
    const options = { ...rest, nodes: [nodes ?? []].flat(), deployment: attach(asInput(deployment)) };
    task.start(JSON.stringify({ call: describe(attach), options }), listeners.onErrand !== undefined);
    return await new Promise<Result>((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason), { signal: ended.signal });
      drive(task, fetch, listeners, ended.signal, resolve, reject);
    });
  } finally {
    ended.abort();
    task.free();
  }
}

function drive<Result>(
  task: Task,
  fetch: Fetch,
  { onProgress, onPreview, onErrand }: Listeners<Result>,
  ended: AbortSignal,
  resolve: (result: Result) => void,
  reject: (error: unknown) => void,
): void {
  const answer = async (id: number, coming: Promise<Reply>): Promise<void> => {
    const { body = new Uint8Array(), ...reply } = await coming;
    if (ended.aborted) return;
    task.reply(id, JSON.stringify(reply), body);
    advance();
  };
  const runErrand = async (id: number): Promise<Reply> => ({ body: await onErrand?.(task.errand(id)) });
  const advance = (): void => {
    const [seed = 0n] = crypto.getRandomValues(new BigUint64Array(1));
    const messages: Message<Result>[] = JSON.parse(task.advance(Date.now(), performance.now(), seed));
    for (const message of messages) {
      if (message.type === "fetch") answer(message.id, exchange(message.request, fetch, ended)).catch(reject);
      else if (message.type === "sleep") answer(message.id, sleep(message.milliseconds, ended)).catch(reject);
      else if (message.type === "errand") answer(message.id, runErrand(message.id)).catch(reject);
      else if (message.type === "progress") onProgress?.({ done: message.done, total: message.total });
      else if (message.type === "preview") onPreview?.(message.result);
      else resolve(message.result);
    }
  };
  advance();
}

function sleep(milliseconds: number, ended: AbortSignal): Promise<Reply> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      ended.removeEventListener("abort", wake);
      resolve({});
    };
    const timer = setTimeout(wake, milliseconds);
    ended.addEventListener("abort", wake);
  });
}

function attachTo(task: Task, input: Input | undefined): unknown {
  if (input === undefined) return undefined;
  if (input instanceof URL) return { url: input.href };
  return { attachment: task.attach(bytesOf(input)) };
}

function bytesOf(input: string | ArrayBuffer | Uint8Array): Uint8Array {
  if (typeof input === "string") return new TextEncoder().encode(input);
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  // JSON.parse would already have dropped a doubled key or rounded a number, which verifying must see.
  throw new TypeError("expected a file's text or bytes, or a URL object, and not parsed JSON");
}

function asInput(deployment: Options["deployment"]): Input | undefined {
  if (deployment === undefined || deployment === "vet402") return undefined;
  const isParsed = typeof deployment === "object" && "genesisHash" in deployment;
  return isParsed ? JSON.stringify(deployment) : deployment;
}
