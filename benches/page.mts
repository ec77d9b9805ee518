// Usage: page.mts FOLDER
// Audits a publisher's folder in its page, in Chromium and with no node. It prints the seconds that this takes with
// one worker, and with helpers for all of this machine's cores.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { chromium } from "@playwright/test";
import express from "express";

const folder = process.argv[2] ?? "";
const host = createServer(express().use(express.static(folder))).listen(0, "127.0.0.1");
await once(host, "listening");
const origin = `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});

async function timeAudit(hasHelpers: boolean): Promise<number> {
  const page = await browser.newPage();
  if (!hasHelpers) await page.addInitScript('Object.defineProperty(navigator, "hardwareConcurrency", { value: 1 })');
  await page.goto(`${origin}/verify.html#audit=`);
  await page.getByLabel("public folder").fill(`${origin}/public/`);
  const start = performance.now();
  await page.getByRole("button", { name: "Start the audit" }).click();
  // A locator would look only twice a second.
  await page.evaluate('new Promise((done) => setInterval(() => document.querySelector(".answer") && done(), 10))');
  const seconds = (performance.now() - start) / 1000;
  await page.getByText(/ (\d+) of the \1 published were read intact/).waitFor();
  await page.close();
  return seconds;
}

console.log(JSON.stringify([await timeAudit(false), await timeAudit(true)]));
await browser.close();
host.close();
