// Records the paid calls that pass through a `fetch`.

import { BodyDigest } from "./digest.js";
import { causeOf, endingOf } from "./endings.js";
import type { Attempt } from "./journal.js";
import { BodyJudge } from "./junk.js";
import { paymentHeaderOf, settlementOf } from "./messages.js";
import { credentialOf } from "./mpp.js";
import { MAX_REQUEST_BODY_BYTES, type Recorder } from "./options.js";
import { textOf } from "./text.js";
import { type Pace, watched } from "./watched.js";

const MAX_REQUEST_BODY_MS = 1_000;
/** A seller may close a connection that the buyer has left unread for this long. */
const MAX_PAUSE_MS = 1_000;
const UNSEEN_PAYMENT =
  "an answer has a settlement, but no payment passed the recorder; put it inside the client, as in wrapFetchWithPayment(record(fetch, options), client)";

export function recordFetch(fetch: typeof globalThis.fetch, { journal, messages, keepBodies, isJunk }: Recorder): typeof globalThis.fetch {
  return async (input, init) => {
    const request = input instanceof Request && !init ? input : new Request(input, init);
    const payment = messages.paymentIn(request);
    if (!payment) {
      const response = await fetch(request);
      // A payment that could not be read has been reported already.
      if (settlementOf(response) !== null && paymentHeaderOf(request.headers) === null && !credentialOf(request.headers)) journal.report(UNSEEN_PAYMENT);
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
    const judge = isJunk && response.ok ? new BodyJudge(isJunk, request.url, response, journal.report) : undefined;
    const answer = watched(response, {
      onChunk: (chunk) => {
        digest.add(chunk);
        judge?.add(chunk);
      },
      onClose: () => (judge ? judge.decide((junk) => end("complete", junk ? { junk } : {})) : end("complete")),
      onCancel: giveUp,
      onError: (error, pace) => {
        const isCut = endingOf(error, request.signal) === "cut" && pace.longestPauseMs < MAX_PAUSE_MS;
        return isCut ? end("cut", { cause: causeOf(error) }) : giveUp(pace, causeOf(error));
      },
    });
    // A seller who refuses a payment sends new terms, which the next payment may answer.
    return messages.noteTerms(request, answer);
  };
}

async function describe(request: Request): Promise<object> {
  const { url, method } = request;
  if (!request.body) return { url, method };
  const requestBody = await textOf(request, MAX_REQUEST_BODY_BYTES, MAX_REQUEST_BODY_MS);
  return requestBody === undefined ? { url, method, lacksRequestBody: true } : { url, method, requestBody };
}

async function send(call: () => Promise<Response>, request: Request, attempt: Attempt, timeLimitMs: number): Promise<Response> {
  try {
    return await attempt.within(timeLimitMs, call);
  } catch (error) {
    attempt.note("x402-end", { ending: endingOf(error, request.signal), cause: causeOf(error) });
    throw error;
  }
}
