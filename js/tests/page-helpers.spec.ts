// Several workers share a large day, and change no result.

import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import { expect } from "@playwright/test";
import type { Advice, Audit } from "observation-roots";
import { test } from "./support/visitor.js";
import { DAYS, LARGE_DAY, type World, idOf } from "./support/world.js";

const CHUNK = `large-tampered/${DAYS[0]}/chunk-00001.jsonl`;

/** Spoils three late lines, which a key's table is asked about, and has every file name the chunk's new hash. */
function serveTampered(world: World): Promise<string> {
  cpSync(world.path("large/public"), world.path("large-tampered"), { recursive: true });
  const hashOf = (file: string): string => createHash("sha256").update(world.read(file)).digest("hex");
  const before = hashOf(CHUNK);
  const lines = world.read(CHUNK).split("\n");
  const spoil = (number: number, edit: (line: string) => string): unknown => (lines[number - 1] = edit(lines[number - 1] ?? ""));
  spoil(1_201, (line) => line.replace('"amount":"1"', '"amount":"2"'));
  spoil(1_302, (line) => line.replace(/1([bc])"}}$/, (_, v) => `1${v === "b" ? "c" : "b"}"}}`));
  spoil(1_403, (line) => line.replace('{"type"', '{"note":1,"type"'));
  world.write(CHUNK, lines.join("\n"));
  world.write("large-tampered/index.json", world.read("large-tampered/index.json").replace(before, hashOf(CHUNK)));
  return world.serve("large-tampered --deployment large.json");
}

test("helpers check a large day, and what is wrong in it is found as by the command", async ({ world, visitor, page }) => {
  await page.addInitScript(() => {
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 3 });
    const answers = ((window as unknown as { vouched: number[] }).vouched = [] as number[]);
    window.Worker = class extends Worker {
      constructor(script: string) {
        super(script);
        const number = answers.push(0) - 1;
        this.addEventListener("message", ({ data }) => {
          const text = data.bytes ? new TextDecoder().decode(data.bytes) : "";
          if (text.startsWith("[")) answers[number] = (answers[number] ?? 0) + JSON.parse(text).filter(Boolean).length;
        });
      }
    };
  });
  const vouched = async (): Promise<number[]> => (await page.evaluate<number[]>("vouched")).filter(Boolean);
  await page.goto(`${await world.publishLargeDay()}#audit=run`);
  await visitor.reads("No fault was found");
  await expect(page.locator(".answer")).toContainText(`${LARGE_DAY} of the ${LARGE_DAY} published were read intact`);
  expect(await vouched()).toEqual([500, 500, 500]);

  const url = await serveTampered(world);
  const { findings } = await world.json<Audit>(`audit ${url} --deployment large.json -u ${world.node}`);
  const faults = findings.filter(({ severity }) => severity === "fault");
  expect(faults.map(({ record }) => record ?? "line").sort()).toEqual(["line", idOf(DAYS[0], 1_201), idOf(DAYS[0], 1_302)]);
  await page.goto(`${url}#audit=run`);
  await visitor.reads("This history has 3 faults");
  for (const { detail } of faults) await expect(page.locator("#findings")).toContainText(detail);
  expect((await vouched()).reduce((sum, count) => sum + count)).toBe(LARGE_DAY - 3);

  const seller = new URL(JSON.parse(world.read(CHUNK).split("\n")[1_200] ?? "").resourceUrl).host;
  const advice = await world.json<Advice>(`check ${seller} --in ${url} --deployment large.json -u ${world.node}`);
  expect(advice).toMatchObject({ delivered: 14, withheld: 3 });
  await page.goto(`${url}#find=${seller}`);
  await expect(page.locator(".reasons li")).toHaveText(advice.reasons.map(({ detail }) => detail));
});

test("a helper that breaks leaves its lines to the job's own worker", async ({ world, visitor, page }) => {
  await page.addInitScript(() => {
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
    window.Worker = class extends Worker {
      private hasJob = false;
      override postMessage(message: object): void {
        this.hasJob ||= "call" in message;
        if (this.hasJob || !("errand" in message)) return super.postMessage(message);
        document.body.dataset.broken = "yes";
        setTimeout(() => this.dispatchEvent(new ErrorEvent("error")));
      }
    };
  });
  await page.goto(`${await world.publishLargeDay()}#audit=run`);
  await expect(visitor.result).toContainText(`${LARGE_DAY} of the ${LARGE_DAY} published were read intact`);
  await expect(page.locator("body")).toHaveAttribute("data-broken");
});
