// What the page's address carries after its `#`. That part of a URL is never sent to a server.

import { isWebUrl } from "./trust.js";

/** Changes that a link asks for. None is made, and nothing is fetched, until the visitor agrees. */
export interface Proposal {
  deployment?: string;
  node?: string;
  in?: string;
}

const FIELDS = ["record", "proof", "find", "url", "from", "until", "verdict", "audit", "payments", "in", "deployment", "node"] as const;

export type Fields = Partial<Record<(typeof FIELDS)[number], string>>;

export function fieldsIn(hash: string): Fields {
  const given = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(FIELDS.filter((name) => given.has(name)).map((name) => [name, given.get(name)]));
}

export function hashOf(fields: Fields): string {
  const text = new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined)).toString();
  return text && `#${text}`;
}

/** Whether the fields must stay out of the browser's history: a record or a letter may be private, and a URL may hold a key. */
export function arePrivate({ record, proof, node, find, url, in: folder, deployment }: Fields): boolean {
  return [record, proof, node].some(Boolean) || [find, url, folder, deployment].some((text) => /[{[?\n]|\/\/[^/]*@/.test(text ?? ""));
}

/** The fields of a link to any copy of this page, if `text` is one. */
export function pastedLink(text: string): Fields | undefined {
  const fields = fieldsIn(/^["'<(]?[^\s#{[]*(#\S+?)["'>)]?$/.exec(text)?.[1] ?? "");
  return Object.keys(fields).length > 0 ? fields : undefined;
}

/** Whether some field should hold a URL and does not. */
export function isDamaged(fields: Fields): boolean {
  return [fields.deployment, fields.node, fields.in, fields.url].some((text) => text !== undefined && !isWebUrl(text));
}

/** The address of a page on disk would tell the reader of the sender's folders. */
export function linkTo(fields: Fields): string {
  return `${isWebUrl(location.href) ? location.origin + location.pathname : "verify.html"}${hashOf(fields)}`;
}
