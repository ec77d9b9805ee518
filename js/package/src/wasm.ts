// The module travels inside the script, so Node.js, browsers and bundlers all load it the same way.

import initialize from "../generated/core.js";
import compressed from "../generated/core.wasm.gz";

let loading: Promise<unknown> | undefined;

async function unpack(): Promise<ArrayBuffer> {
  const bytes = Uint8Array.from(atob(compressed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

export async function loadWasm(): Promise<void> {
  loading ??= initialize({ module_or_path: unpack() });
  await loading;
}
