// The module travels inside the script, so Node.js, browsers and bundlers all load it the same way.

import { XzReadableStream } from "xz-decompress";
import initialize from "../generated/core.js";
import compressed from "../generated/core.wasm.xz";

let loading: Promise<ArrayBuffer> | undefined;

function unpack(): Promise<ArrayBuffer> {
  const text = atob(compressed);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new XzReadableStream(new Blob([bytes]).stream())).arrayBuffer();
}

async function load(unpacked?: ArrayBuffer): Promise<ArrayBuffer> {
  const module = unpacked ?? (await unpack());
  await initialize({ module_or_path: module });
  return module;
}

/** Gives the module's bytes, with which another thread can spare itself the unpacking. */
export function loadWasm(unpacked?: ArrayBuffer): Promise<ArrayBuffer> {
  return (loading ??= load(unpacked));
}
