// Notes what happens to each paid call. It judges nothing: the job reads these events, and decides.

import { BodyDigest } from "./digest.js";
import { type Attempt, Journal, RECORDS_INTO } from "./journal.js";
import { BodyJudge, type JunkTest } from "./junk.js";
import { Messages, fieldsOf, paymentHeaderOf, settlementOf } from "./messages.js";
import { textOf } from "./text.js";
import { type Pace, watched } from "./watched.js";

export type { Delivery, JunkTest } from "./junk.js";

export interface RecorderOptions {
  /** The job's input folder. It gets a file for each process and UTC day. */
  dir: string;
  /** Also keeps each response's body, in `bodies` below `dir`, so that it can be disclosed. */
  keepBodies?: boolean;
  /** Says that a success was of no use, once its body has been read. The record is then a MISMATCH, in the buyer's own judgement. */
  isJunk?: JunkTest;
  /** Is told when a purchase cannot be recorded in full. The purchase goes on. The default is a process warning. */
  onError?: (error: Error) => void;
}

const MAX_REQUEST_BODY_BYTES = 100_000;
const MAX_REQUEST_BODY_MS = 1_000;
/** A seller may close a connection that the buyer has left unread for this long. */
const MAX_PAUSE_MS = 1_000;
const MAX_TIMER_MS = 2 ** 31 - 1;
/** Node.js gives these when a time limit of the buyer's own has passed, or its own agent was closed. */
const OWN_FAULTS = ["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT", "UND_ERR_DESTROYED", "UND_ERR_CLOSED", "UND_ERR_RES_EXCEEDED_MAX_SIZE"];
const PLAIN_CODE = /^[A-Z0-9_]{1,64}$/;
/** An error may be its own cause. */
const MAX_CAUSE_DEPTH = 5;
const UNSEEN_PAYMENT =
  "an answer has a settlement, but no payment passed the recorder; put it inside the client, as in wrapFetchWithPayment(record(fetch, options), client)";

/** Wraps the `fetch` that an x402 client is given, as in `wrapFetchWithPayment(record(fetch, { dir }), client)`. */
export function record(fetch: typeof globalThis.fetch, options: RecorderOptions): typeof globalThis.fetch {
  const { dir, keepBodies = false, isJunk, onError = (error) => process.emitWarning(error), ...others } = options;
  if (typeof dir !== "string") throw new TypeError("expected options with `dir`, the job's input folder");
  if (isJunk !== undefined && typeof isJunk !== "function") throw new TypeError("expected `isJunk` to be a function");
  for (const name of Object.keys(others)) throw new TypeError(`the recorder has no option \`${name}\``);
  const journal = new Journal(dir, onError);
  const messages = new Messages(journal.report);

  const recording: typeof fetch = async (input, init) => {
    const request = input instanceof Request && !init ? input : new Request(input, init);
    const payment = messages.paymentIn(request);
    if (!payment) {
      const response = await fetch(request);
      // A payment that could not be read has been reported already.
      if (settlementOf(response) !== null && paymentHeaderOf(request.headers) === null) journal.report(UNSEEN_PAYMENT);
      return messages.noteTerms(request, response);
    }

    const attempt = await journal.begin({ ...(await describe(request)), x402: payment.x402 });
    const response = await send(() => fetch(request), request, attempt, payment.timeLimitMs);
    attempt.note("x402-answer", {
      status: response.status,
      contentType: response.headers.get("content-type"),
      redirected: response.redirected,
      settlement: settlementOf(response),
    });

    const digest = new BodyDigest(keepBodies ? journal.bodies : undefined, journal.report);
    const end = (ending: string, more = {}): void => attempt.note("x402-end", { ending, ...more, ...digest.finish(ending !== "abandoned") });
    const giveUp = ({ waitedMs }: Pace, cause?: string): void => {
      const isOverdue = digest.bytes === 0 && waitedMs !== undefined && waitedMs >= payment.timeLimitMs;
      end(isOverdue ? "overdue" : "abandoned", { wasWaiting: waitedMs !== undefined, cause });
    };
    const judge = isJunk && response.ok ? new BodyJudge(isJunk, request, response, journal.report) : undefined;
    const answer = watched(response, {
      onChunk: (chunk) => {
        digest.add(chunk);
        judge?.add(chunk);
      },
      onClose: () => (judge ? judge.decide((junk) => end("complete", junk ? { junk } : {})) : end("complete")),
      onCancel: giveUp,
      onError: (error, pace) => {
        const isCut = endingOf(error, request) === "cut" && pace.longestPauseMs < MAX_PAUSE_MS;
        return isCut ? end("cut", { cause: causeOf(error) }) : giveUp(pace, causeOf(error));
      },
    });
    // A seller who refuses a payment sends new terms, which the next payment may answer.
    return messages.noteTerms(request, answer);
  };
  return Object.assign(recording, { [RECORDS_INTO]: journal.folder });
}

async function describe(request: Request): Promise<object> {
  const { url, method } = request;
  if (!request.body) return { url, method };
  const requestBody = await textOf(request, MAX_REQUEST_BODY_BYTES, MAX_REQUEST_BODY_MS);
  return requestBody === undefined ? { url, method, lacksRequestBody: true } : { url, method, requestBody };
}

async function send(call: () => Promise<Response>, request: Request, attempt: Attempt, timeLimitMs: number): Promise<Response> {
  const overdue = setTimeout(() => attempt.note("x402-overdue"), Math.min(timeLimitMs, MAX_TIMER_MS)).unref();
  try {
    return await call();
  } catch (error) {
    attempt.note("x402-end", { ending: endingOf(error, request), cause: causeOf(error) });
    throw error;
  } finally {
    clearTimeout(overdue);
  }
}

/** `fetch` reports a broken connection as a `TypeError` with a cause. Anything else is the buyer's doing. */
function endingOf(error: unknown, request: Request): string {
  if (request.signal.aborted || !(error instanceof TypeError) || !(error.cause instanceof Error)) return "abandoned";
  return "code" in error.cause && OWN_FAULTS.includes(String(error.cause.code)) ? "abandoned" : "cut";
}

/** The first code of an error or its causes, such as `ECONNRESET`. A host with several addresses fails with one error for each. */
function causeOf(error: unknown, depth = MAX_CAUSE_DEPTH): string | undefined {
  if (depth === 0) return undefined;
  const { code, cause } = fieldsOf(error);
  if (typeof code === "string" && PLAIN_CODE.test(code)) return code;
  const causes: unknown[] = [cause, ...(error instanceof AggregateError ? error.errors : [])];
  return causes.map((inner) => causeOf(inner, depth - 1)).find(Boolean);
}
