import { createRequire } from "node:module";

/** The path of the `observation-roots` command, which is in the package for this platform. */
export function findCommand(): string {
  const holder = `observation-roots-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${holder}/observation-roots`);
  } catch {
    throw new Error(`the command is in the package ${holder}, which is not installed; add it, or build the command with cargo`);
  }
}
