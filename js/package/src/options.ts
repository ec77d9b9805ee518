import type { CheckName } from "./results.js";

/** A file's text or bytes, or a `URL` object to fetch it from. A string is never taken for a URL or a path. */
export type Input = string | Uint8Array | ArrayBuffer | URL;

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** A deployment file, which says whom to trust. */
export interface Deployment {
  version: number;
  name: string;
  genesisHash: string;
  program: string;
  log?: string;
  kind?: string;
  rpc?: string;
  memoSigners: string[];
  observers: { address: string; from?: string; until?: string }[];
  index?: string;
  tempoSender?: string;
  paymentRpcs?: Record<string, string>;
  publicNodes?: string[];
}

export interface Options {
  /** Whom to trust: `"vet402"`, which is the default, or a deployment file. Never take it from a record. */
  deployment?: Deployment | Input;
  /** The URLs of Solana nodes, which must all agree. The default is the deployment's. */
  nodes?: string | URL | (string | URL)[];
  /** Asks no chain. The best result is then `consistent`. */
  offline?: boolean;
  /** Nodes of payment chains by CAIP-2 id, such as `eip155:8453`, over the deployment's. Those of one chain must agree. */
  paymentNodes?: Record<string, string | URL | (string | URL)[]>;
  /** The checks to leave out. */
  skip?: CheckName[];
  /** Observers to trust instead of the deployment's. */
  signers?: string[];
  /** A `did:web`, or the URL of its document, whose keys are trusted instead. */
  did?: string;
  /** Fetches the `did:web` document of a seller that signed with one. The record chooses that host. */
  resolveSeller?: boolean;
  /** The URL of the index that names the Tempo anchors. */
  index?: string | URL;
  /** The URL of a public folder, which is asked for the reason if a record is retracted. */
  reasonsIn?: string | URL;
  /** The time for each call or download, with its retries. The default is 20,000. */
  timeoutMs?: number;
  /** The most calls to one node in ten seconds. The default is 30, or no limit on loopback. */
  rate?: number;
  /** Makes every request. The default is the global `fetch`. */
  fetch?: Fetch;
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface VerifyOptions extends Options {
  /** The proof, if the input is a document or any other file. */
  proof?: Input;
  /** The text or bytes of a response, which must then be the one that the record has the hash of. */
  body?: Exclude<Input, URL>;
}

export interface FindOptions extends Options {
  /** The URL of a public folder or of its index. The default is the deployment's `index`. */
  in?: string | URL;
}

/** Whose purchases to list. With both a seller and a payer, it is those between the two. */
export interface HistoryQuery {
  /** The seller's host, or any URL on it. */
  seller?: string;
  /** The buyer's address. */
  payer?: string;
  /** The first day, as YYYY-MM-DD. */
  from?: string;
  /** The last day. */
  until?: string;
}

/** A buyer whose public records count in the check before paying. */
export interface Publisher extends Pick<Options, "deployment" | "nodes" | "signers" | "did" | "rate"> {
  /** The URL of its public folder. The default is its deployment's `index`. */
  in?: string | URL;
}

export type Asking = Pick<Options, "fetch" | "signal" | "timeoutMs">;

export interface CheckOptions extends Publisher, Asking {
  /** Several publishers, in place of the one that `deployment` and `in` name. */
  publishers?: Publisher[];
  /** The wallet that the seller asks to be paid in. */
  payTo?: string;
  /** The price that it asks, in the asset's smallest unit. */
  amount?: string | bigint;
  /** The token's mint or contract. */
  asset?: string;
  /** The token's chain, as a CAIP-2 id or a word such as `base`. */
  network?: string;
}

export interface Progress {
  /** How many published records have been checked. */
  done: number;
  total: number;
}

export interface AuditOptions extends Options {
  /** How many of each day's records to ask the program about. The default is 1. */
  simulate?: number | "all";
  /** Also looks up every record's payment. */
  payments?: boolean;
  /** Where the lists of digests are, if not in the public folder. */
  digests?: string | URL;
  onProgress?: (progress: Progress) => void;
}

export interface CallerOptions extends Pick<Options, "deployment" | "fetch" | "signal"> {
  /** `smallest`, the default, leaves the most room for the proof. `readable` sends the payment's names whole. */
  encoding?: "smallest" | "readable";
}
