// The check before paying. Each publisher's last 30 days are fetched whole, so no request names a seller.

import { Memory, advise } from "../generated/core.js";
import type { Asking, CheckOptions, Publisher } from "./options.js";
import type { Checked, Failure } from "./results.js";
import { run } from "./task.js";
import { loadWasm } from "./wasm.js";

const MAX_REMEMBERED = 32;

/** Each publisher's last testimony, so that a record is fetched and verified once. The core holds it to the chain again. */
const remembered = new Map<string, string>();

/** Says whether to pay the seller at `url`, which is never called. A publisher that is down is a result, and does not throw. */
export async function check(url: string | URL, options: CheckOptions = {}): Promise<Checked | Failure> {
  const { payTo, amount, asset, network, publishers, fetch, signal, timeoutMs, ...named } = options;
  const terms = JSON.stringify({ payTo, amount: amount?.toString(), asset, network });
  const advised = (heard: string[]): Checked | Failure => JSON.parse(advise(String(url), terms, `[${heard}]`, Date.now()));
  await loadWasm();
  const unheard = advised([]);
  if ("error" in unheard) return unheard;

  const isNamed = Object.values(named).some((value) => value !== undefined);
  const all = [...(isNamed || !publishers ? [named] : []), ...(publishers ?? [])];
  const heard = await Promise.all(all.map((publisher, number) => hear(publisher, number, { fetch, signal, timeoutMs })));
  return heard.find(({ failure }) => failure?.status === "error")?.failure ?? advised(heard.map(({ text }) => text));
}

/** @internal What came of asking a publisher, as the core takes it. */
export async function hear(publisher: Publisher, number: number, asking: Asking): Promise<{ text: string; failure?: Failure }> {
  const { in: folder, ...options } = publisher;
  const trusted = await run<object | Failure>(() => ({ deployment: {} }), { ...asking, deployment: options.deployment });
  const key = JSON.stringify([trusted, options.signers, options.did]);
  const result = "error" in trusted ? trusted : await run<{ text: string } | Failure>(
    (attach) => ({ testimony: { folder, earlier: attach(remembered.get(key)) } }),
    { ...options, ...asking, deployment: JSON.stringify(trusted) },
  );
  if ("error" in result) {
    return { text: JSON.stringify({ failure: { publisher: `publisher ${number + 1}`, error: result.error } }), failure: result };
  }
  if (!remembered.has(key) && remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, result.text);
  return { text: `{"testimony":${result.text}}` };
}

/** @internal The guard is another bundle, and shares this one's core. */
export async function newMemory(): Promise<Memory> {
  await loadWasm();
  return new Memory();
}
