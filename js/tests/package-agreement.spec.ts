// The installed package against the command.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Options } from "observation-roots";
import { corpusOf } from "./support/corpus.js";
import { type Library, test } from "./support/fixtures.js";
import { REPOSITORY, data } from "./support/shell.js";
import { DAYS, type World, idOf } from "./support/world.js";

/** The command also names the file, and the flag that may help. The package has neither. */
function withoutFlags(printed: unknown): unknown {
  const general = (text: string): string => text.replace(/^corpus\/\d+\.json: /, "").replace(/; (check|see|name) [^;]*--[a-z-]+$/, "");
  return JSON.parse(JSON.stringify(printed), (key, value) => (key === "input" || key === "trusted" ? undefined : typeof value === "string" ? general(value) : value));
}

/** Gives the statuses that occurred. */
async function agree(world: World, library: Library, corpus: Buffer[], flags: string, options: Options): Promise<string[]> {
  const names = corpus.map((bytes, number) => world.write(`corpus/${number}.json`, bytes) && `corpus/${number}.json`);
  const { results } = await world.json<{ results: { status: string }[] }>(`verify ${names.join(" ")} ${flags}`);
  expect(results).toHaveLength(corpus.length);
  for (const [number, bytes] of corpus.entries()) {
    expect(await library.verify(bytes, options), `input ${number}`).toEqual(withoutFlags(results[number]));
  }
  return [...new Set(results.map(({ status }) => status))].sort();
}

test("the real records hold offline, with their published digests", async ({ library }) => {
  const expected: Record<string, { day: string; digest: string; verdict: string }> = JSON.parse(
    readFileSync(data("records/expected.json"), "utf8"),
  );
  expect(Object.keys(expected)).toHaveLength(24);
  for (const [id, { day, digest, verdict }] of Object.entries(expected)) {
    const result = await library.verify(readFileSync(data(`records/${day}/${id}.json`)), { offline: true });
    expect(result).toMatchObject({ status: "consistent", claim: { id, digest, verdict } });
  }
});

test("copies of a real record get the command's results offline", async ({ world, library }) => {
  const corpus = corpusOf(readFileSync(data("records/2026-09-28/obs_2026-09-28_000164.json"), "utf8"));
  expect(await agree(world, library, corpus, "--offline", { offline: true })).toEqual(["consistent", "error", "invalid"]);
});

test("copies of a sandbox's record get the command's results by simulation", async ({ world, library }) => {
  const options = { deployment: world.read("acme.json"), nodes: world.node };
  const genuine = await library.verify(world.read(world.files.notDelivered), options);
  expect(genuine).toMatchObject({ status: "verified", claim: { verdict: "NOT_DELIVERED" } });
  expect(JSON.stringify(genuine)).toContain("the program found the record in the day's root");

  const others = Object.values(world.files).filter((file) => !file.startsWith("documents"));
  const corpus = [...corpusOf(world.read(world.files.notDelivered)), ...others.map((file) => Buffer.from(world.read(file)))];
  const statuses = await agree(world, library, corpus, `--deployment acme.json -u ${world.node}`, options);
  expect(statuses).toEqual(["error", "invalid", "pending", "unknown", "verified"]);
});

test("searches, audits and documents get the command's results, in the declared types", async ({ world, library, project }) => {
  const options = { deployment: world.read("acme.json"), nodes: [world.node] };
  const flags = `--deployment acme.json -u ${world.node}`;
  const tampered = await world.serveTampered();
  const inFolder = { ...options, in: world.url };
  const cases = [
    ["Found", "verified", `find payment-${DAYS[1]}-2 --in ${world.url}`, library.find(`payment-${DAYS[1]}-2`, inFolder)],
    ["Found", "unknown", `find ${idOf(DAYS[0], 4)} --in ${world.url}`, library.find(idOf(DAYS[0], 4), inFolder)],
    ["History", "verified", `find --seller news.example --in ${world.url}`, library.find({ seller: "news.example" }, inFolder)],
    ["Audit", "verified", `audit ${world.url} --simulate all`, library.audit(world.url, { ...options, simulate: "all" })],
    ["Audit", "invalid", `audit ${tampered} --simulate all`, library.audit(tampered, { ...options, simulate: "all" })],
    ["Failure", "error", `audit ${world.url}nothing`, library.audit(`${world.url}nothing`, options)],
  ] as const;
  let source = 'import type * as types from "observation-roots";\n';
  for (const [type, status, command, running] of cases) {
    const result = await running;
    expect(result, command).toEqual(withoutFlags(await world.json(`${command} ${flags}`)));
    expect(result.status, command).toBe(status);
    source += `(${JSON.stringify(result)}) satisfies types.${type};\n`;
  }

  const ofDocuments = { deployment: world.read("reviews.json"), nodes: world.node };
  const printed = await world.json<{ results: unknown[] }>(`verify ${world.files.document} --deployment reviews.json -u ${world.node}`);
  const document = await library.verify(world.read(world.files.document), { ...ofDocuments, proof: world.read(world.files.proof) });
  expect(document).toEqual(withoutFlags(printed.results[0]));
  expect(document.status).toBe("verified");
  expect(await library.verify(new URL(world.files.document.replace("documents/public/", world.documentsUrl)), ofDocuments)).toEqual(document);

  source += `(${JSON.stringify(document)}) satisfies types.Verification;\n`;
  const tsc = join(REPOSITORY, "node_modules/.bin/tsc");
  execFileSync(tsc, ["--strict", "--noEmit", "--module", "nodenext", project.write("results.ts", source)], { cwd: project.folder, stdio: "inherit" });
});
