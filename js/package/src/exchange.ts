// One HTTP request. Whether to try again, and where a redirect may lead, is for the core to say.

import type { Fetch } from "./options.js";

export interface HttpRequest {
  url: string;
  headers: [string, string][];
  body: string | null;
  maxBytes: number;
  maxErrorBytes: number;
  timeoutMs: number;
  silenceMs: number;
}

export interface Reply {
  status?: number;
  headers?: [string, string][];
  timedOut?: boolean;
  failure?: string;
  body?: Uint8Array;
}

/** Makes the request. A failure is a reply too, which says how far it got. */
export async function exchange(request: HttpRequest, fetch: Fetch, cancelled: AbortSignal): Promise<Reply> {
  const reply: Reply = {};
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timeOut = (): void => {
    reply.timedOut = true;
    abort();
  };
  // A caller's `fetch` may ignore its signal, and must not hold the answer up for that.
  const stopped = new Promise<never>((_, reject) => stop.signal.addEventListener("abort", reject));
  stopped.catch(() => undefined);
  const unlessSilent = <T>(step: Promise<T>): Promise<T> => {
    const silence = setTimeout(timeOut, request.silenceMs);
    return Promise.race([step, stopped]).finally(() => clearTimeout(silence));
  };

  const deadline = setTimeout(timeOut, request.timeoutMs);
  cancelled.addEventListener("abort", abort);
  try {
    const response = await unlessSilent(fetch(request.url, initOf(request, stop.signal)));
    reply.status = response.status;
    reply.headers = [...response.headers];
    const limit = response.status === 200 ? request.maxBytes : request.maxErrorBytes;
    const reader = response.body?.getReader();
    reply.body = reader && (await readUpTo(limit, () => unlessSilent(reader.read())));
  } catch (error) {
    reply.failure = innermostMessage(error);
  } finally {
    clearTimeout(deadline);
    cancelled.removeEventListener("abort", abort);
    // This ends a body that was not read to its end.
    abort();
  }
  return reply;
}

function initOf({ headers, body }: HttpRequest, signal: AbortSignal): RequestInit {
  return {
    method: body === null ? "GET" : "POST",
    headers,
    body,
    signal,
    redirect: "manual",
    credentials: "omit",
    referrerPolicy: "no-referrer",
    // A stale index beside fresh records would look like a fault.
    cache: "no-cache",
  };
}

async function readUpTo(limit: number, next: () => Promise<{ value?: Uint8Array<ArrayBuffer> }>): Promise<Uint8Array> {
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  for (let size = 0; size < limit; ) {
    const { value } = await next();
    if (!value) break;
    pieces.push(value);
    size += value.length;
  }
  return new Uint8Array(await new Blob(pieces).slice(0, limit).arrayBuffer());
}

/** Node.js says only "fetch failed", and gives the reason as its cause. */
function innermostMessage(error: unknown): string {
  if (!(error instanceof Error)) return "the request failed";
  return error.cause instanceof Error && error.cause.message ? innermostMessage(error.cause) : error.message;
}
