// What the page asks of its worker, and what comes back. `js/wasm/src/page` makes the results.

import type { Deployment, HistoryQuery, Options, Progress } from "../../package/src/options.js";
import type { Coverage, Failure, History, Purchase, Verification } from "../../package/src/results.js";

export type { Check, CheckName, Failure, Outcome, Retraction, Verdict } from "../../package/src/results.js";

/** A file's bytes or text, or where to fetch it. A `URL` object cannot be sent to a worker. */
export type Source = Blob | string | { url: string };

export type Call =
  | { trust: Source }
  | { checkOptions: object }
  | { check: Source[] }
  | { checkAll: Source[] }
  | { find: { query: string; folder: string } }
  | { history: HistoryQuery & { folder: string } }
  | { audit: { folder: string; payments: boolean } };

export interface Job {
  call: Call;
  options: Pick<Options, "deployment" | "nodes" | "paymentNodes" | "offline" | "reasonsIn">;
}

export interface JobState<Result> {
  isDone: boolean;
  /** Until the job is done, this is what is known without a node. */
  result?: Result | Failure;
  progress?: Progress;
}

/** A deployment, with its text made safe to show. */
export interface Publisher extends Deployment {
  fingerprint: string;
  cluster: string;
  publicCluster: string | null;
  file: Deployment;
}

export type Answer =
  | "genuine"
  | "genuine-in-part"
  | "proof-alone"
  | "consistent"
  | "pending"
  | "altered"
  | "invalid"
  | "retracted"
  | "wrong-parts"
  | "unchecked-parts"
  | "unknown-signer"
  | "other-publisher"
  | "unchecked";

export interface Story {
  paid: string;
  seller: string | null;
  day: string;
  time: string | null;
  httpStatus: number | null;
  reason: string;
  observer: string;
  contact: string;
}

export interface Path {
  day: string;
  count: number;
  root: string;
  steps: { hash: string; records: number }[];
  account: string;
}

export interface ShownPart {
  name: "url" | "query" | "requestBody" | "response" | "offer" | "receipt";
  lines: string[];
}

export interface Card extends Omit<Verification, "disclosed"> {
  disclosed: ShownPart[] | null;
  answer: Answer;
  story: Story | null;
  path: Path | null;
  /** The record's exact text. */
  record: string | null;
}

export interface Cards extends Partial<Coverage> {
  cards: Card[];
  /** Whether what was searched for is in the folder, and not as its index says. */
  isTampered?: boolean;
  isWithheld?: boolean;
  /** Why the node was of no use. */
  trouble?: string;
}

export interface Listing extends History {
  purchases: (Purchase & { paid: string })[];
}

export interface Report {
  /** HTML, in which the core has escaped all text. */
  sections: string;
  document: string;
}
