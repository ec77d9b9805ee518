import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { test as base } from "@playwright/test";
import { Servers } from "./servers.js";
import { REPOSITORY, Shell } from "./shell.js";
import { World } from "./world.js";

export type Library = typeof import("observation-roots");

interface Shared {
  world: World;
  /** A project outside the checkout, with both packages installed from their tarballs. */
  project: Shell;
  library: Library;
}

export const test = base.extend<{ servers: Servers }, Shared>({
  world: [
    async ({}, use) => {
      const world = new World();
      await world.create();
      await use(world);
      world.close();
    },
    { scope: "worker", timeout: 600_000 },
  ],
  project: [
    async ({}, use) => {
      const project = new Shell();
      execFileSync("npm", ["pack", "--workspaces", "--silent", "--pack-destination", project.folder], { cwd: REPOSITORY });
      const tarballs = readdirSync(project.folder).map((name) => `./${name}`);
      project.write("package.json", '{"type": "module"}');
      execFileSync("npm", ["install", "--ignore-scripts", "--prefer-offline", "--silent", ...tarballs], { cwd: project.folder });
      await use(project);
      project.close();
    },
    { scope: "worker", timeout: 600_000 },
  ],
  library: [
    async ({ project }, use) => {
      await use(await import(pathToFileURL(project.write("library.mjs", 'export * from "observation-roots";')).href));
    },
    { scope: "worker" },
  ],
  servers: async ({}, use) => {
    const servers = new Servers();
    await use(servers);
    servers.close();
  },
});
