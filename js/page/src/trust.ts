// Whom the page trusts and whom it asks. Nothing here is stored, since a node's URL may hold a key.

import { resultOf } from "./job.js";
import type { Publisher, Source } from "./protocol.js";

/** It answers 403 to any web page. */
const REFUSES_BROWSERS = "https://api.mainnet-beta.solana.com";

/** Nodes that are reported to answer a page without a key. None is asked until the visitor chooses it. */
const OPEN_NODES: Record<string, string> = {
  mainnet: "https://solana-rpc.publicnode.com",
  devnet: "https://api.devnet.solana.com",
};

export interface Trust {
  publisher: Publisher;
  /** Whether the visitor has replaced the deployment that the page came with. */
  isReplaced: boolean;
  nodes: string[];
  paymentNodes: Record<string, string | string[]>;
  folder: string;
}

/** Trusts the deployment file at `source`, and takes its nodes and its folder. */
export async function trustIn(source: Source): Promise<Trust> {
  const publisher = await resultOf<Publisher>({ trust: source });
  if ("error" in publisher) throw new Error(publisher.error);
  const { rpc, paymentRpcs = {}, index = "" } = publisher.file;
  const isUsable = rpc !== undefined && isWebUrl(rpc) && new URL(rpc).origin !== REFUSES_BROWSERS;
  return { publisher, isReplaced: true, nodes: isUsable ? [rpc] : [], paymentNodes: paymentRpcs, folder: index };
}

/** What the page was written with. A letter's page encloses the disclosures of its purchases. */
export function writtenSettings(): { deployment: unknown; folder: string | null; enclosed?: string[] } {
  return JSON.parse(document.getElementById("settings")?.textContent ?? "");
}

export async function builtInTrust(): Promise<Trust> {
  const settings = writtenSettings();
  const trust = await trustIn(JSON.stringify(settings.deployment));
  // A folder that is relative to the page cannot be read when the page is on disk.
  const folder = settings.folder === null ? "" : new URL(settings.folder, location.href).href;
  return { ...trust, isReplaced: false, folder: isWebUrl(folder) ? folder : trust.folder };
}

/** Gives the trust back, unless the core could not use its nodes. */
export async function usable(trust: Trust): Promise<Trust> {
  const result = await resultOf<{ error?: string }>({ checkOptions: {} }, trust);
  if (result.error) throw new Error(result.error);
  return trust;
}

export function suggestedNode({ publisher, nodes }: Trust): string | undefined {
  const node = OPEN_NODES[publisher.publicCluster ?? ""];
  return nodes.some((asked) => hostOf(asked) === hostOf(node ?? "")) ? undefined : node;
}

export function isWebUrl(text: string): boolean {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
}

/** All of a URL that is shown, since the rest may be a key. */
export function hostOf(url: string): string {
  return isWebUrl(url) ? new URL(url).host : "";
}
