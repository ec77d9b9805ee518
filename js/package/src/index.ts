import type {
  AuditOptions,
  CallerOptions,
  Deployment,
  FindOptions,
  HistoryQuery,
  Input,
  Options,
  VerifyOptions,
} from "./options.js";
import type { Audit, CallerArguments, Failure, Found, History, Verification } from "./results.js";
import { run } from "./task.js";

export { check } from "./advice.js";
/** @internal */
export { hear, newMemory } from "./advice.js";
export type * from "./options.js";
export type * from "./results.js";

/**
 * Says whether a record, a disclosure, or a document with its `proof` is genuine. Whether the seller
 * delivered is `claim.verdict`. Unreadable input and a node that is down are results, and do not throw.
 */
export function verify(input: Input, { proof, body, ...options }: VerifyOptions = {}): Promise<Verification | Failure> {
  return run((attach) => ({ verify: { input: attach(input), proof: attach(proof), body: attach(body) } }), options);
}

/** Finds the records that have a payment's transaction, an id or a digest, and verifies them. */
export function find(query: string, options?: FindOptions): Promise<Found | Failure>;
/** Lists the public purchases of a seller or a payer, and counts the records that are withheld. */
export function find(query: HistoryQuery, options?: FindOptions): Promise<History | Failure>;
export function find(
  query: string | HistoryQuery,
  { in: folder, ...options }: FindOptions = {},
): Promise<Found | History | Failure> {
  return run(() => (typeof query === "string" ? { find: { query, folder } } : { history: { ...query, folder } }), options);
}

/** Checks a publisher's whole history, given the URL of its public folder or of its index. */
export function audit(
  folder: string | URL,
  { simulate, payments, digests, onProgress, ...options }: AuditOptions = {},
): Promise<Audit | Failure> {
  return run(() => ({ audit: { folder, simulate, payments, digests } }), options, { onProgress });
}

/**
 * The account and the arguments with which a Solana program can ask about a record. It does not verify
 * the record, and throws if that cannot be read or is in no root.
 */
export async function callerArguments(
  record: Input,
  { encoding, ...options }: CallerOptions = {},
): Promise<CallerArguments> {
  const result = await orThrow<CallerArguments>(
    run((attach) => ({ callerArguments: { record: attach(record), encoding } }), options),
  );
  return { ...result, encoded: Uint8Array.from(result.encoded), verifyData: Uint8Array.from(result.verifyData) };
}

/** Reads a deployment file once, for use in many calls. It throws if the file is not one. */
export function readDeployment(
  deployment: Deployment | Input,
  options: Pick<Options, "fetch" | "signal" | "timeoutMs"> = {},
): Promise<Deployment> {
  return orThrow(run<Deployment | Failure>(() => ({ deployment: {} }), { ...options, deployment }));
}

/** Throws if the options cannot be used, as when they name no node. A server can call it at its start. */
export async function checkOptions(options: Options): Promise<void> {
  await orThrow(run<object>(() => ({ checkOptions: {} }), options));
}

async function orThrow<Result extends object>(running: Promise<Result | Failure>): Promise<Result> {
  const result = await running;
  if ("error" in result) throw new Error(String(result.error));
  return result;
}
