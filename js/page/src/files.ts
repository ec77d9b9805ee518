// Takes the files that are dropped or chosen, and those in a folder.

import type { GivenFile } from "./protocol.js";

const MAX_FILES = 2_000;
const MAX_BYTES = 200_000_000;
const MAX_FILE_BYTES = 100_000_000;

/** Why these files cannot be taken, if they cannot. */
export function refusalOf(files: GivenFile[]): string | undefined {
  const sizes = files.map(({ source }) => (source instanceof Blob ? source.size : 0));
  if (sizes.some((size) => size > MAX_FILE_BYTES)) return "This page takes files of up to 100 MB. The observation-roots command takes larger ones.";
  const isTooMuch = files.length > MAX_FILES || sizes.reduce((sum, size) => sum + size, 0) > MAX_BYTES;
  return isTooMuch ? "This page takes up to 2,000 files and 200 MB at once. An audit checks a whole public folder." : undefined;
}

export function named(files: Iterable<File>): GivenFile[] {
  return [...files].map((source) => ({ name: source.name, source })).sort((one, other) => one.name.localeCompare(other.name));
}

export async function dropped({ items, files }: DataTransfer): Promise<GivenFile[]> {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter((entry) => entry !== null);
  if (!entries.some((entry) => entry.isDirectory)) return named(files);
  const found: File[] = [];
  for (const entry of entries) {
    if (found.length > MAX_FILES) break;
    if (entry.isFile) found.push(await new Promise((done, fail) => (entry as FileSystemFileEntry).file(done, fail)));
    else entries.push(...(await entriesIn(entry as FileSystemDirectoryEntry)));
  }
  return named(found);
}

/** A browser gives a folder's entries a hundred at a time. */
async function entriesIn(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const all: FileSystemEntry[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (some.length === 0 || all.length > MAX_FILES) return all;
    all.push(...some);
  }
}
