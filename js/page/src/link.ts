// What a link may carry after its `#`. That part of a URL is never sent to a server.

import type { Source } from "./protocol.js";
import { isWebUrl } from "./trust.js";

/** Changes that a link asks for. None is made, and nothing is fetched, until the visitor agrees. */
export interface Proposal {
  deployment?: string;
  node?: string;
  folder?: string;
}

export interface Link {
  /** A record, or a document and its proof. */
  sources: Source[];
  url?: string;
  query?: string;
  proposal?: Proposal;
  /** Whether some field should hold a URL and does not. */
  isBroken: boolean;
}

export function readLink(hash: string): Link {
  const given = new URLSearchParams(hash.slice(1));
  const url = (name: string): string | undefined => {
    const text = given.get(name) ?? "";
    // This spells a look-alike host in ASCII.
    return isWebUrl(text) ? new URL(text).href : undefined;
  };
  const proposal = { deployment: url("deployment"), node: url("node"), folder: url("in") };
  return {
    sources: [given.get("record"), given.get("proof")].filter((text) => text !== null),
    url: url("url"),
    query: given.get("find") ?? undefined,
    isBroken: ["deployment", "node", "in", "url"].some((name) => given.has(name) && !url(name)),
    proposal: Object.values(proposal).some(Boolean) ? proposal : undefined,
  };
}

export function linkTo(record: string): string {
  return new URL(`#${new URLSearchParams({ record })}`, location.href).href;
}
