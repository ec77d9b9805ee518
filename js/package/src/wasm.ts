// The module travels inside the script, so Node.js, browsers and bundlers all load it the same way.

import { decompress } from "fzstd";
import initialize from "../generated/core.js";
import compressed from "../generated/core.wasm.zst";

let loading: Promise<unknown> | undefined;

function unpack(): Uint8Array {
  return decompress(Uint8Array.from(atob(compressed), (character) => character.charCodeAt(0)));
}

export async function loadWasm(): Promise<void> {
  loading ??= initialize({ module_or_path: unpack() });
  await loading;
}
