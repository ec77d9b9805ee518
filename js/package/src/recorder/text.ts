/** Reads a copy of a body. It gives `undefined` for one that is too long, too slow or not UTF-8. */
export async function textOf(message: Request | Response, maxBytes: number, maxWaitMs: number): Promise<string | undefined> {
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  let timer: NodeJS.Timeout | undefined;
  const tooSlow = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, maxWaitMs, undefined)));
  const read = async (): Promise<string | undefined> => {
    reader = message.clone().body?.getReader();
    const chunks: Uint8Array[] = [];
    for (let size = 0; size <= maxBytes; ) {
      const chunk = (await reader?.read())?.value;
      if (!chunk) return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Buffer.concat(chunks));
      chunks.push(chunk);
      size += chunk.length;
    }
    return undefined;
  };
  const text = await Promise.race([read().catch(() => undefined), tooSlow]);
  clearTimeout(timer);
  // This settles only once the original has ended too, so it is not waited for.
  reader?.cancel().catch(() => undefined);
  return text;
}
