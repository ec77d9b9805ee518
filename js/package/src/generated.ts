// scripts/generate writes this from the Rust types. Later releases may add fields and words.

/**
 * A UTC day in the years 2000 to 2999, written `YYYY-MM-DD`.
 */
export type Day = string;

/**
 * The name of a record: `obs_<day>_<sequence>`, or `doc_…` for a document. The sequence is written
 * with six digits or more.
 */
export type RecordId = string;

/**
 * Any other 32-byte hash, such as a step of a proof.
 */
export type Hash32 = string;

/**
 * What names a record: the hash that its observer signs.
 */
export type Digest = string;

/**
 * The top of a day's tree.
 */
export type Root = string;

/**
 * The Ethereum-style address of a secp256k1 key. Read in any case, written as in EIP-55.
 */
export type EthAddress = string;

/**
 * How a command or a check ended. Ordered from best to worst, so `max` combines several.
 */
export type Status = "verified" | "consistent" | "pending" | "unknown" | "error" | "retracted" | "conflict" | "invalid";

/**
 * Whether the seller delivered.
 */
export type Verdict = "DELIVERED" | "MISMATCH" | "NOT_DELIVERED" | "UNCLEAR";

/**
 * What a buyer paid for one call.
 */
export type Payment = {
/**
 * The CAIP-2 id of the chain that the payment was made on.
 */
network: string,
/**
 * The payment protocol, which is `x402-exact` or `mpp-charge`.
 */
scheme: string,
/**
 * The transaction that moved the money.
 */
transaction: string,
/**
 * The buyer's wallet.
 */
payer: string,
/**
 * The seller's wallet.
 */
payTo: string,
/**
 * The token's mint or contract.
 */
asset: string,
/**
 * The amount in the asset's smallest unit, as digits.
 */
amount: string,
/**
 * How many of the amount's digits come after the point.
 */
decimals: number,
/**
 * What the asset is called, such as `USDC`.
 */
assetSymbol: string,
/**
 * When the payment settled.
 */
settledAt: string | null, };

/**
 * A later remark on a record. Nothing vouches for it.
 */
export type Correction = {
/**
 * When it was made.
 */
at: string,
/**
 * One of `seller-receipt`, `seller-note`, `recheck` and `retraction`.
 */
kind: string,
/**
 * Who made it.
 */
by: string,
/**
 * What it says.
 */
text: string,
/**
 * Where there is more on it.
 */
ref: string | null, };

/**
 * What a record says, true or not. A document has only an id and a digest.
 */
export type Claim = {
/**
 * The record's name.
 */
id: RecordId,
/**
 * Whether it says that the seller delivered.
 */
verdict: Verdict | null,
/**
 * What it says was called.
 */
resourceUrl: string | null,
/**
 * What it says was paid.
 */
payment: Payment | null,
/**
 * The day of the purchase, if it says that this was before the day of its root.
 */
lateFrom?: Day,
/**
 * The hash that its observer signed, or the hash of the document.
 */
digest: Digest,
/**
 * Later remarks. Nothing vouches for these, or that there are no others.
 */
corrections: Array<Correction>,
/**
 * When it says that its memo landed. This is not signed.
 */
anchoredAt: string | null, };

/**
 * The checks of one record, in the order in which they run.
 */
export type CheckName = "schema" | "key" | "signature" | "verdict" | "merkle" | "program" | "memo" | "payment" | "tempo" | "seller" | "retraction" | "disclosure";

/**
 * How one check came out.
 */
export type Outcome = "passed" | "failed" | "skipped" | "pending" | "unknown";

/**
 * One check of one record.
 */
export type Check = {
/**
 * Which check it is.
 */
name: CheckName,
/**
 * How it came out.
 */
outcome: Outcome,
/**
 * What was found, in words.
 */
detail: string, };

/**
 * A page of an explorer.
 */
export type Link = {
/**
 * What the page shows, such as `memo`.
 */
label: string,
/**
 * Its address.
 */
url: string, };

/**
 * What the chain holds of a retraction, with its reason if that has been found.
 */
export type Retraction = {
/**
 * The record that the posting key named.
 */
id: RecordId,
/**
 * Its digest. Documents of one log that share a digest are retracted together.
 */
digest: Digest,
/**
 * The address of the retraction's account.
 */
account: string,
/**
 * The slot in which it was retracted.
 */
slot: number,
/**
 * The Unix time at which it was retracted. In JSON it is written as in RFC 3339.
 */
time: string,
/**
 * The SHA-256 of the reason.
 */
reasonHash: Hash32,
/**
 * The publisher's words, which have that hash.
 */
reason: string | null, };

/**
 * What a record's `params_hash` is the hash of.
 */
export type DisclosedRequest = {
/**
 * It is of this purchase alone.
 */
salt: Hash32,
/**
 * The URL that was called, without its query, if the record has a placeholder in it.
 */
url?: string,
/**
 * The URL's query, sorted and escaped.
 */
query: string,
/**
 * The request's body.
 */
body: string, };

/**
 * What a sealed offer or receipt is the hash of.
 */
export type Unsealed = {
/**
 * It is of this offer or receipt alone.
 */
salt: Hash32,
/**
 * What the seller sent.
 */
original: unknown, };

/**
 * What a record's `responseHash` is the hash of.
 */
export type DisclosedResponse = {
/**
 * The response's body.
 */
bodyBase64: string, };

/**
 * What a publisher has chosen to show of a purchase, beside its record.
 */
export type Disclosed = {
/**
 * What was asked.
 */
request?: DisclosedRequest,
/**
 * The offer that the record holds sealed.
 */
offer?: Unsealed,
/**
 * The receipt that the record holds sealed.
 */
sellerReceipt?: Unsealed,
/**
 * What came back.
 */
response?: DisclosedResponse, };

/**
 * Whether a record is genuine. Whether the seller delivered is its claim's `verdict`.
 */
export type Verification = {
/**
 * The result of all the checks together.
 */
status: Status,
/**
 * What the record says, unless it is too malformed to say anything.
 */
claim: Claim | null,
/**
 * Every check, whether it was run or not.
 */
checks: Array<Check>,
/**
 * Where an explorer shows the memo, the account and the payment.
 */
links: Array<Link>,
/**
 * When and why the publisher took the record back, if it has.
 */
retraction?: Retraction,
/**
 * The parts of a disclosure, if they are all this record's.
 */
disclosed?: Disclosed, };

/**
 * What a search could not see. It is why finding nothing proves nothing.
 */
export type Coverage = {
/**
 * How many records of the period are in a root and not public. They could be anybody's.
 */
withheld: number,
/**
 * How many public records were not searched, or could not be read.
 */
unsearched: number,
/**
 * What went wrong, in words.
 */
problems: Array<string>, };

/**
 * Why a search has found nothing, from the least grave to the most.
 */
export type Absence = "unlisted" | "withheld" | "lost" | "unreachable" | "altered";

/**
 * The records that have a transaction, an id or a digest.
 */
export type Found = {
/**
 * The worst result of any. It is `Unknown` if there is none.
 */
status: Status,
/**
 * Why there is none, if there is none.
 */
absence: Absence | null,
/**
 * Each of them, verified. One EVM transaction may pay for several.
 */
results: Array<Verification>,
/**
 * How many records of the period are in a root and not public. They could be anybody's.
 */
withheld: number,
/**
 * How many public records were not searched, or could not be read.
 */
unsearched: number,
/**
 * What went wrong, in words.
 */
problems: Array<string>, };

/**
 * One line of a history.
 */
export type Purchase = {
/**
 * The record's name.
 */
id: RecordId,
/**
 * When the call was made, if the record says.
 */
time: string | null,
/**
 * Whether the record says that the seller delivered.
 */
verdict: Verdict,
/**
 * What was called.
 */
resourceUrl: string,
/**
 * What the record says was paid.
 */
payment: Payment,
/**
 * When and why the publisher took the record back, if it has.
 */
retraction?: Retraction, };

/**
 * One day of a history.
 */
export type HistoryDay = {
/**
 * Which it is.
 */
day: Day,
/**
 * How many of its purchases have each verdict, apart from those that are retracted.
 */
verdicts: { [key in Verdict]?: number },
/**
 * How many of its records are not public. They could be anybody's.
 */
withheld: number, };

/**
 * The public purchases of a seller or a payer.
 */
export type History = {
/**
 * Whether every purchase is genuine and anchored, and every public record was searched. It is
 * `Unknown` if there is none.
 */
status: Status,
/**
 * The first and the last day of the period that have any records.
 */
period: [Day, Day] | null,
/**
 * How many of the purchases have each verdict, apart from those that are retracted.
 */
verdicts: { [key in Verdict]?: number },
/**
 * The same for each day that has any records, oldest first.
 */
days: Array<HistoryDay>,
/**
 * How many of the purchases are retracted. It is `None` if no retraction was looked for.
 */
retracted: number | null,
/**
 * The purchases, oldest first. Their payments have not been looked up.
 */
purchases: Array<Purchase>,
/**
 * How many records of the period are in a root and not public. They could be anybody's.
 */
withheld: number,
/**
 * How many public records were not searched, or could not be read.
 */
unsearched: number,
/**
 * What went wrong, in words.
 */
problems: Array<string>, };

/**
 * How much a finding weighs, from the least to the most.
 */
export type Severity = "note" | "pending" | "unknown" | "fault";

/**
 * What a finding is about.
 */
export type Issue = "record-altered" | "record-missing" | "record-unlisted" | "record-doubled" | "sequence-gap" | "sequence-overlap" | "day-dropped" | "day-passed" | "root-mismatch" | "second-memo" | "payment-reused" | "index-invalid" | "digests-invalid" | "key-invalid" | "memo-invalid" | "payment-invalid" | "tempo-invalid" | "unchecked" | "not-anchored" | "empty-day" | "memo-without-account" | "account-without-memo" | "posted-late" | "out-of-order" | "no-tempo-anchor" | "withheld" | "no-digest-list" | "new-observer" | "search-incomplete" | "not-yet-published" | "payment-not-checked" | "not-final" | "creator-not-checked" | "set-aside" | "lookup-invalid" | "lookup-incomplete" | "receipt-invalid" | "retracted" | "retraction-unpublished" | "retraction-omitted" | "retraction-invalid" | "retracted-fault";

/**
 * One thing that an audit found.
 */
export type Finding = {
/**
 * How much it weighs.
 */
severity: Severity,
/**
 * What kind of thing it is.
 */
issue: Issue,
/**
 * The day that it is about, unless it is about all of them.
 */
day: Day | null,
/**
 * The record that it is about, if it is about one.
 */
record: RecordId | null,
/**
 * What was found, in words.
 */
detail: string,
/**
 * How many more records or days went unchecked for the same cause.
 */
others?: number,
/**
 * Where an explorer shows the evidence.
 */
links: Array<Link>, };

/**
 * The gravest thing found about a day.
 */
export type DayState = "sound" | "memo-only" | "pending" | "unknown" | "fault";

/**
 * What an audit found of one day.
 */
export type AuditedDay = {
/**
 * The gravest thing that was found about it.
 */
state: DayState,
/**
 * How many of its records the index says are public.
 */
published: number,
/**
 * How many of the published records that hold have each verdict, apart from those that are
 * retracted.
 */
verdicts: { [key in Verdict]?: number },
/**
 * How many of the published records that hold are retracted.
 */
retracted: number,
/**
 * How many records the program was asked about.
 */
simulated: number,
/**
 * Whether an earlier audit's result was taken over, since nothing had changed.
 */
cached: boolean,
/**
 * Where an explorer shows its memo and its account.
 */
links: Array<Link>,
/**
 * The UTC day.
 */
day: Day,
/**
 * The top of the day's Merkle tree.
 */
root: Root,
/**
 * How many records the root covers, whether published or withheld.
 */
count: number,
/**
 * The first and the last sequence number.
 */
sequenceRange: [number, number],
/**
 * The key that signed the day's records, if they are signed.
 */
observer: EthAddress | null, };

/**
 * Which of our releases a program is.
 */
export type Release = "current" | "earlier" | "unknown";

/**
 * What code keeps a history, and who can replace that code.
 */
export type ProgramStatus = {
/**
 * Whether its bytes are a release of observation-roots.
 */
release: Release,
/**
 * The slot since which it has had those bytes. Any code that ran there before could write any account.
 */
sinceSlot: number,
/**
 * Who can replace it, and so rewrite every account. Nobody can if there is none.
 */
upgradeAuthority: string | null,
/**
 * Whether that is also a key with which this publisher posts roots or signs memos.
 */
isHotKey: boolean,
/**
 * Where its operator takes reports of faults, in the operator's own words.
 */
contact: string | null, };

/**
 * How far an audit has come with a publisher's records.
 */
export type AuditTotals = {
/**
 * How many are in the roots.
 */
records: number,
/**
 * How many the index says are public.
 */
published: number,
/**
 * How many the index counts, and says are not public.
 */
withheld: number,
/**
 * How many were read intact, whatever else was found about them.
 */
checked: number,
/**
 * How many have a payment that its chain confirms. It is `None` if that was not asked for.
 */
paymentsConfirmed: number | null, };

/**
 * What an audit found of a publisher's whole history.
 */
export type Audit = {
/**
 * The result, which follows from the gravest finding.
 */
status: Status,
/**
 * The folder or the URL that was audited.
 */
source: string,
/**
 * The name of the deployment that was trusted.
 */
deployment: string,
/**
 * The program that keeps the roots, if it was read.
 */
program: ProgramStatus | null,
/**
 * What this result does not cover, or rests on instead of the deployment.
 */
caveats: Array<string>,
/**
 * The newest day of the index, of those that have ended and do not wait to be anchored.
 */
newestDay: Day | null,
/**
 * How many whole days ago that day ended.
 */
newestDayAgeDays: number | null,
/**
 * How many records there are, and how many were checked.
 */
totals: AuditTotals,
/**
 * Every day that the index or the chain has, oldest first.
 */
days: Array<AuditedDay>,
/**
 * All that was found, the gravest first.
 */
findings: Array<Finding>, };

/**
 * A call that is about to be paid for. Whatever is given beside its URL is held to the seller's history.
 */
export type Offer = {
/**
 * The chain, as a CAIP-2 id or a word such as `base`.
 */
network: string | null,
/**
 * The token's mint or contract, or the symbol of one that we know.
 */
asset: string | null,
/**
 * The wallet that is to be paid.
 */
payTo: string | null,
/**
 * The price, as digits in the asset's smallest unit.
 */
amount: string | null, };

/**
 * What to do about an offer.
 */
export type Recommendation = "pay" | "unknown" | "avoid";

/**
 * The kinds of reason.
 */
export type ReasonCode = "failing_now" | "payto_differs" | "price_jump" | "asset_unseen" | "paid_not_delivered" | "delivered" | "never_bought" | "stale" | "too_few" | "withheld" | "unconfirmed" | "unread" | "unclear";

/**
 * A purchase that an answer rests on.
 */
export type Cited = {
/**
 * Whose it is.
 */
publisher: string,
/**
 * Its record, unless it is one of the buyer's own that has none yet.
 */
id: RecordId | null,
/**
 * When the call was made.
 */
time: string,
/**
 * What came back.
 */
verdict: Verdict,
/**
 * What was paid, in words.
 */
paid: string,
/**
 * Its payment. It is empty if none is known.
 */
transaction: string, };

/**
 * One thing that the evidence shows.
 */
export type Reason = {
/**
 * Its kind.
 */
code: ReasonCode,
/**
 * The same, in a sentence.
 */
detail: string,
/**
 * The newest few of the purchases that it rests on.
 */
records: Array<Cited>, };

/**
 * The two ends of what the evidence allows.
 */
export type Range = {
/**
 * The 95% lower bound of its delivery rate, if all that could not be seen is its failures.
 */
low: number,
/**
 * The 95% upper bound, if none of that is, and any public record that could not be read is its delivery.
 */
high: number,
/**
 * The answer in the first case.
 */
worst: Recommendation,
/**
 * The answer in the second.
 */
best: Recommendation, };

/**
 * One publisher's part in the evidence on a seller.
 */
export type Share = {
/**
 * Its deployment's name, or `you`.
 */
publisher: string,
/**
 * Whether it is the buyer who asks.
 */
isOwn: boolean,
/**
 * How many deliveries it adds.
 */
delivered: number,
/**
 * How many failures it adds.
 */
failed: number,
/**
 * How many of its purchases are retracted, unclear, or of a payment that has been counted.
 */
notCounted: number,
/**
 * How many of its records could not be seen, whatever their seller.
 */
withheld: number,
/**
 * What went wrong in reading it.
 */
problems: Array<string>, };

/**
 * Whether to pay a seller, and why.
 */
export type Advice = {
/**
 * The answer.
 */
answer: Recommendation,
/**
 * The seller's host, with its port if that is not the usual one.
 */
seller: string,
/**
 * The terms that were held to its history.
 */
offer: Offer,
/**
 * Why, with those that decide first.
 */
reasons: Array<Reason>,
/**
 * How many of its paid calls of the last 30 days were delivered.
 */
delivered: number,
/**
 * How many failed.
 */
failed: number,
/**
 * How many records of those days could not be seen. Any could be a failure of this seller's.
 */
withheld: number,
/**
 * How often it delivers, as far as that can be told.
 */
range: Range,
/**
 * What each publisher has added.
 */
publishers: Array<Share>,
/**
 * The newest 20 purchases that count.
 */
records: Array<Cited>, };
