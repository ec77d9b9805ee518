import type { Advice, Recommendation, Status } from "./generated.js";

// These are the objects that the command prints with `--json`.
export type * from "./generated.js";

/** A call that came to no result, as when its input is not a record at all. */
export interface Failure {
  status: Exclude<Status, "verified" | "consistent" | "pending" | "retracted">;
  error: string;
}

/** The answer of the check before paying. Its `status` is its `answer`. */
export interface Checked extends Advice {
  status: Recommendation;
}

/** A string, whole or as its hash. */
export type StrField = { raw: [string] } | { hashed: [number[]] };

type Empty = Record<string, never>;

/** A record's signed fields, as Anchor's client takes them once each number is a `BN`. */
export interface ObservationFields {
  version: number;
  id: StrField;
  sequence: number;
  verdict: { delivered: Empty } | { mismatch: Empty } | { notDelivered: Empty } | { unclear: Empty };
  network: StrField;
  resourceUrl: StrField;
  payer: StrField;
  payTo: StrField;
  asset: StrField;
  amount: StrField;
  transaction: StrField;
  httpStatus: number;
  responseHash: StrField;
  responseHashAlg: StrField;
  responseHashEncoding: StrField;
  issuedAt: number;
  contentHash: number[];
}

/** What a Solana program needs from its client in order to ask about a record. */
export interface CallerArguments {
  /** The address of the observation-roots program. */
  program: string;
  /** The address of the day's account. */
  account: string;
  /** The day, as yyyymmdd. */
  day: number;
  fields: ObservationFields;
  proof: number[][];
  /** The address at which the record's retraction would be, for a program that honours those. */
  retraction: string;
  /** The observer's 65 bytes, for a program that pins an observer. */
  signature: number[] | null;
  /** `day`, `fields` and `proof` in Borsh, to put after your own instruction's discriminator. */
  encoded: Uint8Array;
  /** The data of the instruction that asks `program` directly. Its one account is `account`. */
  verifyData: Uint8Array;
}
