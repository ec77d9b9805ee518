// Whose doing it is that a call has failed.

import { fieldsOf } from "./fields.js";

/** Node.js gives these when a time limit of the buyer's own has passed, or its own agent was closed. */
const OWN_FAULTS = ["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT", "UND_ERR_DESTROYED", "UND_ERR_CLOSED", "UND_ERR_RES_EXCEEDED_MAX_SIZE"];
const PLAIN_CODE = /^[A-Z0-9_]{1,64}$/;
/** An error may be its own cause. */
const MAX_CAUSE_DEPTH = 5;

/** `fetch` reports a broken connection as a `TypeError` with a cause. Anything else is the buyer's doing. */
export function endingOf(error: unknown, signal?: AbortSignal): string {
  if (signal?.aborted || !(error instanceof TypeError) || !(error.cause instanceof Error)) return "abandoned";
  return "code" in error.cause && OWN_FAULTS.includes(String(error.cause.code)) ? "abandoned" : "cut";
}

/** The first code of an error or its causes, such as `ECONNRESET`. A host with several addresses fails with one error for each. */
export function causeOf(error: unknown, depth = MAX_CAUSE_DEPTH): string | undefined {
  if (depth === 0) return undefined;
  const { code, cause } = fieldsOf(error);
  if (typeof code === "string" && PLAIN_CODE.test(code)) return code;
  const causes: unknown[] = [cause, ...(error instanceof AggregateError ? error.errors : [])];
  return causes.map((inner) => causeOf(inner, depth - 1)).find(Boolean);
}
