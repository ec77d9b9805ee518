// Shows the start of a successful answer to the buyer's own test.

export interface Delivery {
  url: string;
  status: number;
  headers: Headers;
  /** The first megabyte of the body, as UTF-8 text. */
  body: string;
  /** Whether that is all of it. */
  isWhole: boolean;
}

/** Any truthy result, or a promise of one, says junk. */
export type JunkTest = (delivery: Delivery) => unknown;

const MAX_BYTES = 1_000_000;

export class BodyJudge {
  private readonly start: Uint8Array[] = [];
  private bytes = 0;

  constructor(
    private readonly test: JunkTest,
    private readonly url: string,
    private readonly response: Pick<Response, "status" | "headers">,
    private readonly report: (error: unknown) => void,
  ) {}

  add(chunk: Uint8Array): void {
    if (this.bytes < MAX_BYTES) this.start.push(new Uint8Array(chunk.subarray(0, MAX_BYTES - this.bytes)));
    this.bytes += chunk.length;
  }

  /** A test that throws accuses nobody. One that answers at once is noted at once, since the process may end next. */
  decide(note: (isJunk: boolean) => void): void {
    const failed = (error: unknown): void => {
      // Its message may quote the body.
      this.report(`isJunk threw ${error instanceof Error ? error.name : "something"}`);
      note(false);
    };
    const { status, headers } = this.response;
    const body = new TextDecoder().decode(Buffer.concat(this.start));
    let result: unknown;
    try {
      result = this.test({ url: this.url, status, headers, body, isWhole: this.bytes <= MAX_BYTES });
    } catch (error) {
      return failed(error);
    }
    if (typeof result === "object" && result !== null && "then" in result) Promise.resolve(result).then((late) => note(Boolean(late)), failed);
    else note(Boolean(result));
  }
}
