// These are the objects that the command prints with `--json`. Later releases may add fields and words.

/**
 * - `verified`: every check holds, and the chain confirms the root.
 * - `consistent`: every check that was run holds, and no chain was asked.
 * - `pending`: sound so far, and not on chain yet.
 * - `unknown`: it could not be checked, which is no evidence either way.
 * - `retracted`: its publisher has taken it back.
 * - `invalid`: it is proven wrong.
 */
export type Status = "verified" | "consistent" | "pending" | "unknown" | "error" | "retracted" | "conflict" | "invalid";

/** A call that came to no result, as when its input is not a record at all. */
export interface Failure {
  status: Exclude<Status, "verified" | "consistent" | "pending" | "retracted">;
  error: string;
}

/** Whether the record says that the seller delivered. It says nothing of whether the record is genuine. */
export type Verdict = "DELIVERED" | "NOT_DELIVERED" | "MISMATCH" | "UNCLEAR";

export type CheckName =
  | "schema"
  | "key"
  | "signature"
  | "verdict"
  | "merkle"
  | "program"
  | "memo"
  | "payment"
  | "tempo"
  | "seller"
  | "retraction"
  | "disclosure";

export type Outcome = "passed" | "failed" | "skipped" | "pending" | "unknown";

export interface Check {
  name: CheckName;
  outcome: Outcome;
  detail: string;
}

/** A page of an explorer. */
export interface Link {
  label: string;
  url: string;
}

export interface Payment {
  network: string;
  scheme: string;
  transaction: string;
  payer: string;
  payTo: string;
  asset: string;
  /** In the asset's smallest unit. */
  amount: string;
  decimals: number;
  assetSymbol: string;
  settledAt: string | null;
}

/** What a record says, true or not. A document has only an id and a digest. */
export interface Claim {
  id: string;
  verdict: Verdict | null;
  resourceUrl: string | null;
  payment: Payment | null;
  /** The UTC day of the purchase, if the record says that this was before the day of its root. */
  lateFrom?: string;
  digest: string;
  /** Nothing vouches for these, or that there are no others. */
  corrections: { at: string; kind: string; by: string; text: string; ref: string | null }[];
  /** This is not signed either. */
  anchoredAt: string | null;
}

/** The private parts of a purchase that its publisher has chosen to show. */
export interface Disclosed {
  request?: { salt: string; url?: string; query: string; body: string };
  offer?: { salt: string; original: unknown };
  sellerReceipt?: { salt: string; original: unknown };
  response?: { bodyBase64: string };
}

/** The publisher has taken a record back, on chain and for good. */
export interface Retraction {
  id: string;
  digest: string;
  /** The address of the retraction's account. */
  account: string;
  slot: number;
  time: string;
  reasonHash: string;
  /** The publisher's words, which have that SHA-256. It is null if they were not found. */
  reason: string | null;
}

export interface Verification {
  status: Status;
  /** It is null if the record is too malformed to say anything. */
  claim: Claim | null;
  checks: Check[];
  links: Link[];
  /** It is there if the record is retracted. The `retraction` check says whether one was looked for. */
  retraction?: Retraction;
  /** It is there if the input is a disclosure, and every part of it is the record's. */
  disclosed?: Disclosed;
}

/** What a search could not see. It is why finding nothing proves nothing. */
export interface Coverage {
  /** How many records of the period are anchored and not public. They could be anybody's. */
  withheld: number;
  /** How many public records were not searched, or could not be read. */
  unsearched: number;
  problems: string[];
}

export interface Found extends Coverage {
  /** The worst of the results, or `unknown` if there is none. */
  status: Status;
  results: Verification[];
}

export interface Purchase {
  id: string;
  time: string | null;
  verdict: Verdict;
  resourceUrl: string;
  payment: Payment;
  retraction?: Retraction;
}

export interface History extends Coverage {
  status: Status;
  /** The first and the last day that have any records. */
  period: [string, string] | null;
  /** Read these together with `withheld`, since failures stay private until their seller is told. */
  verdicts: Partial<Record<Verdict, number>>;
  /** How many purchases are retracted, and so are not in `verdicts`. It is null if none was looked for. */
  retracted: number | null;
  /** Oldest first. Their payments have not been looked up. */
  purchases: Purchase[];
}

export interface AuditedDay {
  day: string;
  root: string;
  count: number;
  sequenceRange: [number, number];
  observer: string | null;
  state: "sound" | "memo-only" | "pending" | "unknown" | "fault";
  published: number;
  verdicts: Partial<Record<Verdict, number>>;
  /** Retracted records are not in `verdicts`. */
  retracted: number;
  simulated: number;
  cached: boolean;
  links: Link[];
}

export interface Finding {
  severity: "note" | "pending" | "unknown" | "fault";
  /** The kind of finding, such as `record-altered`. */
  issue: string;
  day: string | null;
  record: string | null;
  detail: string;
  links: Link[];
}

export interface Audit {
  status: Status;
  source: string;
  deployment: string;
  /** What this result does not cover. */
  caveats: string[];
  /** The newest anchored day of the index, and how many whole days ago it ended. */
  newestDay: string | null;
  newestDayAgeDays: number | null;
  days: AuditedDay[];
  /** The gravest come first. */
  findings: Finding[];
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
