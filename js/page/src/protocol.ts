// What the page asks of its worker, and what comes back. `js/wasm/src/page` makes the results.

import type { Deployment, Options, Progress } from "../../package/src/options.js";
import type { Advice, Coverage, Failure, Found, History, Purchase, Verification } from "../../package/src/results.js";

export type { Advice, Check, CheckName, Failure, Outcome, Retraction, Verdict } from "../../package/src/results.js";

/** A file's bytes or text, or where to fetch it. A `URL` object cannot be sent to a worker. */
export type Source = Blob | string | { url: string };

export interface GivenFile {
  name: string;
  source: Source;
}

export type Call =
  | { trust: Source }
  | { checkOptions: object }
  | { check: { files: GivenFile[]; earlier?: GivenFile } }
  | { ask: { text: string; folder?: string; from?: string; until?: string; isTyped: boolean } }
  | { audit: { folder: string; payments: boolean } };

/** What the core took a text for. */
export type Asked = "files" | "url" | "search";

export interface Job {
  call: Call;
  options: Pick<Options, "deployment" | "nodes" | "paymentNodes" | "offline" | "reasonsIn">;
  hasHelpers?: boolean;
}

/** Lines that a job's worker wants checked, or a helper's answer, under the worker's number for them. */
export interface Errand {
  errand: number;
  bytes: Uint8Array;
}

/** The first message that a worker gets has the core's module, if one has been unpacked. If not, it sends one back. */
export interface Unpacked {
  module: ArrayBuffer | undefined;
}

export interface JobState<Result> {
  isDone: boolean;
  /** Until the job is done, this is what is known without a node. */
  result?: Result | Failure;
  progress?: Progress;
}

/** A job that has something to show. */
export interface Shown<Result> extends JobState<Result> {
  result: Result;
  again: () => void;
}

/** A deployment, with its text made safe to show. */
export interface Publisher extends Deployment {
  /** What to call it in a sentence. */
  title: string;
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
  method: string | null;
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
  /** The payment's chain, if no node is set for it. */
  lacksNodeOf: { id: string; name: string } | null;
  hasItsResponse: boolean;
  /** The exact text of the record, with what it discloses. */
  record: string | null;
}

export interface Cards extends Partial<Coverage> {
  cards: Card[];
  total: { purchases: number; paid: string[]; isConfirmed: boolean; leftOut: number };
  absence?: Found["absence"];
  /** Each file that is named like a record and is none, with the reason. */
  unread?: string[];
  /** The names of the other files that were not checked. */
  ignored?: string[];
  /** The name of the file that was taken for a record's response. */
  response?: string | null;
  /** Why the node was of no use. */
  trouble?: string;
}

export interface Listing extends History {
  party: string;
  isSeller: boolean;
  advice?: Advice;
  purchases: (Purchase & { paid: string })[];
}

export interface Report {
  /** HTML, in which the core has escaped all text. */
  sections: string;
  document: string;
}
