import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const onPath = (program: string): string => execFileSync("which", [program], { encoding: "utf8" }).trim();

export default defineConfig({
  outputDir: "../../target/playwright",
  reporter: "list",
  // The tests share one publisher, which takes a while to set up.
  workers: 1,
  timeout: 240_000,
  expect: { timeout: 40_000 },
  use: { actionTimeout: 40_000, viewport: { width: 1000, height: 800 } },
  // The built-in deployment names public hosts, and no test may reach one.
  projects: [
    {
      name: "chromium",
      use: {
        launchOptions: {
          executablePath: process.env.CHROMIUM ?? onPath("chromium"),
          args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
        },
      },
    },
    {
      name: "firefox",
      testMatch: "page-*",
      // Its driver cannot yet give a folder, take a download or imitate a printer.
      grepInvert: /@chromium/,
      use: {
        browserName: "firefox",
        // This channel drives a stock Firefox, over WebDriver BiDi.
        channel: "moz-firefox",
        launchOptions: {
          executablePath: process.env.FIREFOX ?? onPath("firefox-esr"),
          firefoxUserPrefs: { "network.dns.disabled": true },
        },
      },
    },
  ],
});
