import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  outputDir: "../../target/playwright",
  reporter: "list",
  // The tests share one publisher, which takes a while to set up.
  workers: 1,
  timeout: 240_000,
  expect: { timeout: 40_000 },
  use: {
    viewport: { width: 1000, height: 800 },
    launchOptions: {
      executablePath: chromium,
      // The built-in deployment names public hosts, and no test may reach one.
      args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
    },
  },
});
