// Bundles the two npm packages and the page, from what scripts/build-wasm has made.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type BuildOptions, buildSync } from "esbuild";
import { gzipSync } from "fflate";

process.chdir(import.meta.dirname);

const common: BuildOptions = { absWorkingDir: import.meta.dirname, bundle: true, target: "es2022", loader: { ".gz": "base64" } };

function minified(entry: string, options: BuildOptions = {}): string {
  const { outputFiles } = buildSync({ ...common, ...options, entryPoints: [entry], minify: true, write: false });
  return outputFiles.map((file) => file.text).join("");
}

function compressWasm(): void {
  // Node's own zlib gives other bytes on other processors, and the page must be reproducible.
  const compressed = gzipSync(readFileSync("package/generated/core.wasm"), { level: 9, mem: 12, mtime: 0 });
  writeFileSync("package/generated/core.wasm.gz", compressed);
}

function buildPackages(): void {
  for (const entry of ["package/src/index.ts", "mcp/src/main.ts"]) {
    const outdir = entry.replace(/src.*/, "dist");
    buildSync({ ...common, entryPoints: [entry], outdir, format: "esm", platform: "neutral", packages: "external" });
  }
  execFileSync("tsc", ["-p", "package"], { stdio: "inherit" });
}

function buildPage(): void {
  const worker = minified("page/src/worker.ts");
  const script = minified("page/src/main.tsx", { define: { WORKER_SOURCE: JSON.stringify(worker) } });
  const style = minified("page/src/page.css");
  const hash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)} 'wasm-unsafe-eval'`,
    `style-src ${hash(style)}`,
    "img-src data:",
    "worker-src blob:",
    // The visitor chooses the node and the folder.
    "connect-src https: http://127.0.0.1:* http://localhost:*",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types observation-roots",
  ].join("; ");
  const parts = new Map(Object.entries({ policy, script, style }));
  const template = readFileSync("page/index.html", "utf8");
  mkdirSync("page/dist", { recursive: true });
  // `{{settings}}` stays, for the command to fill in.
  writeFileSync("page/dist/verify.html", template.replace(/{{(\w+)}}/g, (slot, name: string) => parts.get(name) ?? slot));
}

compressWasm();
buildPackages();
buildPage();
