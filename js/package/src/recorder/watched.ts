// A response that reads as the original does, and tells an observer what passes.

/** Who has been waiting for whom, at the moment that a body breaks off. */
export interface Pace {
  /** How long the caller has been waiting for the next chunk. It is undefined if it has not asked for one. */
  waitedMs: number | undefined;
  /** The longest that the caller has left the body unread. */
  longestPauseMs: number;
}

export interface Observer {
  onChunk(chunk: Uint8Array): void;
  onClose(): void;
  onCancel(pace: Pace): void;
  onError(error: unknown, pace: Pace): void;
}

/** `fetch` closes the connection of a body that has been dropped, but not while we hold its reader. */
const dropped = new FinalizationRegistry<() => Promise<void>>((cancel) => cancel().catch(() => undefined));

/** Nothing is read ahead of the caller, so a body of any size takes no memory. */
export function watched(response: Response, observer: Observer): Response {
  if (!response.body) {
    observer.onClose();
    return response;
  }
  const reader = response.body.getReader();
  let hasEnded = false;
  let isReading = false;
  let longestPauseMs = 0;
  let since = performance.now();
  const pace = (): Pace => ({ waitedMs: isReading ? performance.now() - since : undefined, longestPauseMs });
  const setReading = (value: boolean): void => {
    if (value) longestPauseMs = Math.max(longestPauseMs, performance.now() - since);
    isReading = value;
    since = performance.now();
  };
  const next = async (): Promise<Uint8Array | undefined> => {
    const { value } = await reader.read();
    return value?.length === 0 ? next() : value;
  };
  const cancel = (reason?: unknown): Promise<void> => {
    if (!hasEnded) observer.onCancel(pace());
    hasEnded = true;
    return reader.cancel(reason);
  };
  const body = new ReadableStream({
    type: "bytes",
    async pull(controller) {
      setReading(true);
      const chunk = await next().catch((error: unknown) => {
        if (!hasEnded) observer.onError(error, pace());
        hasEnded = true;
        throw error;
      });
      setReading(false);
      if (hasEnded) return;
      if (chunk) {
        observer.onChunk(chunk);
        // A byte stream takes the buffer away from its owner, who may be sharing it.
        controller.enqueue(new Uint8Array(chunk));
      } else {
        hasEnded = true;
        observer.onClose();
        controller.close();
        controller.byobRequest?.respond(0);
      }
    },
    cancel,
  });
  // A caller may keep the stream and drop the response. No closure here may name `body`, or it would never be collected.
  dropped.register(body, cancel);
  // A server may send a status that the constructor refuses.
  return likeness(response, new Response(body, { status: Math.min(response.status, 599), headers: response.headers }));
}

/** Gives `copy`, and its clones, the properties that a constructor cannot set. */
function likeness(original: Response, copy: Response): Response {
  for (const name of ["url", "redirected", "type", "status", "statusText", "headers"] as const) {
    Object.defineProperty(copy, name, { value: original[name] });
  }
  return Object.defineProperty(copy, "clone", { value: () => likeness(original, Response.prototype.clone.call(copy)) });
}
