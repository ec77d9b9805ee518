// Bundles the two npm packages and the page, from what scripts/build-wasm has made.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type BuildOptions, buildSync } from "esbuild";

process.chdir(import.meta.dirname);

const common: BuildOptions = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  target: "es2022",
  loader: { ".xz": "base64" },
  // The unpacker turns to this module only where streams are not global, which they are wherever we run.
  alias: { "stream/web": "data:text/javascript," },
};

function minified(entry: string, options: BuildOptions = {}): string {
  const { outputFiles } = buildSync({ ...common, ...options, entryPoints: [entry], minify: true, write: false });
  return outputFiles.map((file) => file.text).join("");
}

function buildPackages(): void {
  const library: BuildOptions = { ...common, format: "esm", platform: "neutral", mainFields: ["main"] };
  buildSync({ ...library, entryPoints: ["package/src/index.ts"], outdir: "package/dist" });
  buildSync({ ...library, entryPoints: ["package/src/recorder/index.ts"], outdir: "package/dist/recorder", platform: "node" });
  buildSync({ ...library, entryPoints: ["package/src/guard/index.ts"], outdir: "package/dist/guard", platform: "node", external: ["../index.js"] });
  buildSync({ ...library, entryPoints: ["package/src/kit/index.ts"], outdir: "package/dist/kit", packages: "external" });
  buildSync({ ...library, entryPoints: ["package/src/command.ts"], outdir: "package/dist", platform: "node" });
  buildSync({ ...library, entryPoints: ["mcp/src/main.ts"], outdir: "mcp/dist", packages: "external" });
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

buildPackages();
buildPage();
