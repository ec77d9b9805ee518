import { execFile } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { address } from "@solana/kit";
import { Connection, PublicKey, TransactionMessage, VersionedTransaction } from "@solana/web3.js";
import type { Fetch, Progress } from "observation-roots";
import { test } from "./support/fixtures.js";
import { data, REPOSITORY } from "./support/shell.js";
import { DAYS, idOf } from "./support/world.js";

const RECORD = `${DAYS[0]}/${idOf(DAYS[0], 1)}.json`;

test("every request goes through the caller's fetch, and an audit says how far it is", async ({ world, library }) => {
  const methods = new Set<string | undefined>();
  const rerouted: Fetch = (url, init) => {
    methods.add(init.method);
    return fetch(url.replace("http://127.0.0.1:1/", init.method === "POST" ? world.node : world.url), init);
  };
  const progress: Progress[] = [];
  const options = { deployment: world.read("acme.json"), nodes: "http://127.0.0.1:1/", fetch: rerouted };
  const result = await library.audit("http://127.0.0.1:1/", { ...options, onProgress: (step) => progress.push(step) });
  expect(result.status).toBe("verified");
  expect(methods).toEqual(new Set(["GET", "POST"]));
  expect([progress.at(0), progress.at(-1)]).toEqual([{ done: 0, total: 12 }, { done: 12, total: 12 }]);
});

test("a signal stops a call and its requests, and spoils no later call", async ({ world, library }) => {
  const record = world.read(world.files.delivered);
  const options = { deployment: world.read("acme.json"), nodes: world.node };
  const controller = new AbortController();
  const signals: (AbortSignal | null | undefined)[] = [];
  const deaf: Fetch = (_, { signal }) => {
    signals.push(signal);
    setTimeout(() => controller.abort(new Error("enough")));
    return new Promise(() => undefined);
  };
  await expect(library.verify(record, { ...options, fetch: deaf, signal: controller.signal })).rejects.toThrow("enough");
  expect(signals.map((signal) => signal?.aborted)).toEqual([true]);
  await expect(library.verify(record, { ...options, signal: controller.signal })).rejects.toThrow("enough");
  expect((await library.verify(record, options)).status).toBe("verified");
});

test("a node that fails gives unknown, and its key is never shown", async ({ world, library, servers }) => {
  const logins: (string | undefined)[] = [];
  const quoting = await servers.start((request, response) => {
    logins.push(request.headers.authorization);
    response.writeHead(401).end(`no such key: ${request.url}`);
  });
  const stalling = await servers.start((_, response) => response.write("{"));
  for (const [url, cause] of [
    [quoting.url, "HTTP 401"],
    [await servers.down(), "ECONNREFUSED"],
    [(await servers.silent()).url, "no answer in time"],
    [stalling.url, "did not end in time"],
  ] as const) {
    const nodes = `${url.replace("//", "//user:secret-one@")}secret-two?key=secret-three`;
    const result = await library.verify(world.read(world.files.delivered), { deployment: world.read("acme.json"), nodes, timeoutMs: 1_000 });
    expect(result.status).toBe("unknown");
    expect(JSON.stringify(result)).toContain(cause);
    expect(JSON.stringify(result)).not.toContain("secret-");
  }
  expect(logins).toEqual([`Basic ${btoa("user:secret-one")}`]);
});

test("a host is tried again, may not send a search elsewhere, and is not read for ever", async ({ world, library, servers }) => {
  const options = { deployment: world.read("acme.json"), offline: true };
  const flaky = await servers.start((request, response) => {
    if (flaky.requests.length === 1) response.writeHead(503, { "retry-after": "0" }).end();
    else if (request.url === "/moved") response.writeHead(302, { location: "/here" }).end();
    else response.end(world.read(world.files.delivered));
  });
  expect((await library.verify(new URL("moved", flaky.url), options)).status).toBe("consistent");
  expect(flaky.requests).toEqual(["GET /moved", "GET /moved", "GET /here", `GET /retraction-${idOf(DAYS[0], 1)}.json`]);

  const elsewhere = await servers.host(world.url);
  const sending = await servers.start((request, response) => response.writeHead(302, { location: new URL(request.url ?? "", elsewhere.url).href }).end());
  expect(await library.audit(sending.url, options)).toMatchObject({ status: "unknown", error: expect.stringContaining("another origin") });
  expect(elsewhere.requests).toEqual([]);

  const endless: Fetch = async () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) }));
  const tooLarge = await library.verify(new URL(RECORD, world.url), { ...options, fetch: endless });
  expect(tooLarge).toMatchObject({ status: "error", error: expect.stringContaining("limit of 1 MB") });
});

test("a mistake in the options is named, and never taken for the default", async ({ world, library }) => {
  const record = world.read(world.files.delivered);
  const deployment = world.read("acme.json");
  for (const [options, cause] of [
    [{ offline: true, deploymnet: deployment }, "unknown field `deploymnet`"],
    [{ offline: true, deployment: "acme.json" }, "the deployment: not JSON"],
    [{ offline: true, deployment, skip: ["memos"] }, "unknown variant `memos`"],
    [{ deployment, nodes: world.node, paymentNodes: "eip155:1=http://127.0.0.1:1/secret" }, "paymentNodes must be an object"],
    [{ deployment, nodes: "sandbox:chain" }, "`serve` it"],
    [{ deployment, nodes: [world.node, world.node] }, "named twice"],
  ] as const) {
    expect(await library.verify(record, options as object)).toEqual({ status: "error", error: expect.stringContaining(cause) });
  }
  expect(await library.audit(world.path("public"), { deployment, offline: true })).toMatchObject({ error: expect.stringContaining("https URL") });
  await expect(library.verify(JSON.parse(record), { offline: true })).rejects.toThrow("not parsed JSON");
});

test("the caller's arguments are what the program accepts", async ({ world, library }) => {
  const deployment = await library.readDeployment(world.read("acme.json"));
  const simulate = async (file: string): Promise<unknown> => {
    const { program, account, verifyData, encoded } = await library.callerArguments(world.read(file), { deployment });
    expect(verifyData.slice(8)).toEqual(encoded);
    const keys = [{ pubkey: new PublicKey(account), isSigner: false, isWritable: false }];
    const message = new TransactionMessage({
      payerKey: new PublicKey(deployment.memoSigners[0] ?? ""),
      recentBlockhash: PublicKey.default.toBase58(),
      instructions: [{ programId: new PublicKey(program), keys, data: Buffer.from(verifyData) }],
    });
    const transaction = new VersionedTransaction(message.compileToV0Message());
    return (await new Connection(world.node).simulateTransaction(transaction, { replaceRecentBlockhash: true })).value.err;
  };
  expect(await simulate(world.files.notDelivered)).toBeNull();
  expect(await simulate(world.files.altered)).toEqual({ InstructionError: [0, { Custom: 6009 }] });
  await expect(library.callerArguments(world.read(world.files.notDelivered))).rejects.toThrow("give its `deployment`");

  const real = await library.callerArguments(readFileSync(data("records/2026-09-28/obs_2026-09-28_000001.json")), { encoding: "readable" });
  const [published] = JSON.parse(readFileSync(data("records/days.json"), "utf8"));
  expect(real).toMatchObject({ account: published.programRoot.account, day: 20260928, fields: { network: { raw: [expect.any(String)] } } });
});

test("a browser imports it as it is, with no bundler", async ({ world, project, servers, page }) => {
  const site = await servers.start(({ url }, response) => {
    if (url !== "/library.js") return response.end("<!doctype html>");
    return response.setHeader("content-type", "text/javascript").end(project.read("node_modules/observation-roots/dist/index.js"));
  });
  await page.goto(site.url);
  const call = JSON.stringify([world.read(world.files.delivered), { deployment: world.read("acme.json"), nodes: world.node }]);
  expect(await page.evaluate(`import("/library.js").then(({ verify }) => verify(...${call}))`)).toMatchObject({ status: "verified" });
  expect(JSON.parse(project.read("node_modules/observation-roots/package.json"))).not.toHaveProperty("scripts");
});

test("the client for @solana/kit derives any deployment's accounts, and its example simulates verify", async ({ world, library, project }) => {
  // The kit is the user's own dependency.
  symlinkSync(join(REPOSITORY, "node_modules/@solana"), project.path("node_modules/@solana"));
  const example = project.write("kit.ts", readFileSync(join(REPOSITORY, "examples/kit.ts")));
  const tool = (name: string, ...args: string[]) => promisify(execFile)(join(REPOSITORY, "node_modules/.bin", name), args, { cwd: project.folder });
  const simulate = (file: string) => tool("tsx", example, world.path(file), world.path("acme.json"), world.node);
  expect((await simulate(world.files.notDelivered)).stdout).toContain(`${DAYS[0].replaceAll("-", "")} 3 NotDelivered`);
  await expect(simulate(world.files.altered)).rejects.toThrow("NotInRoot");
  const types = ["--typeRoots", join(REPOSITORY, "node_modules/@types"), "--types", "node", "--skipLibCheck"];
  await tool("tsc", "--noEmit", "--strict", "--module", "nodenext", ...types, example);

  const roots: typeof import("observation-roots/kit") = await import(project.write("kit.mjs", 'export * from "observation-roots/kit";'));
  const deployment = await library.readDeployment(world.read("acme.json"));
  const record = world.read(world.files.notDelivered);
  const { account, retraction, day } = await library.callerArguments(record, { deployment });
  const program = { programAddress: address(deployment.program) };
  const [history] = deployment.log ? [address(deployment.log)] : await roots.findConfigPda(program);
  const [derived] = await (deployment.log ? roots.findLogDayPda({ log: history, day }, program) : roots.findDayRootPda({ day }, program));
  expect(derived).toBe(account);
  const checked = await library.verify(record, { deployment, offline: true });
  const digest = Buffer.from("claim" in checked ? (checked.claim?.digest.slice(2) ?? "") : "", "hex");
  expect((await roots.findRetractionPda({ history, digest }, program))[0]).toBe(retraction);
});
