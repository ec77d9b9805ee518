// A response that reads as the original does, and tells an observer what passes.

export interface Observer {
  onChunk(chunk: Uint8Array): void;
  onClose(): void;
  onCancel(): void;
  onError(error: unknown): void;
}

/** Nothing is read ahead of the caller, so a body of any size takes no memory. */
export function watched(response: Response, observer: Observer): Response {
  if (!response.body) {
    observer.onClose();
    return response;
  }
  const reader = response.body.getReader();
  let hasEnded = false;
  const next = async (): Promise<Uint8Array | undefined> => {
    const { value } = await reader.read();
    return value?.length === 0 ? next() : value;
  };
  const body = new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const chunk = await next().catch((error: unknown) => {
        if (!hasEnded) observer.onError(error);
        throw error;
      });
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
    cancel(reason) {
      if (!hasEnded) observer.onCancel();
      hasEnded = true;
      return reader.cancel(reason);
    },
  });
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
