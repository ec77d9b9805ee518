// Some clients follow a redirect with a request of their own. That request still belongs to the paid call.

import type { Attempt } from "./journal.js";
import type { Payment } from "./messages.js";

export interface PaidCall {
  attempt: Attempt;
  payment: Payment;
  /** The settlement that came with a redirect. */
  settlement?: string | null;
}

const STATUSES = [301, 302, 303, 307, 308];
/** A client follows at once or never. */
const MAX_WAIT_MS = 5_000;

export class Redirects {
  private readonly waiting = new Map<PaidCall, string>();

  /** Says whether the response sends the call on. */
  note(call: PaidCall, request: Request, response: Response): boolean {
    const location = response.headers.get("location");
    if (!STATUSES.includes(response.status) || location === null || !URL.canParse(location, request.url)) return false;
    this.waiting.set(call, withoutFragment(new URL(location, request.url).href));
    setTimeout(() => this.waiting.delete(call), MAX_WAIT_MS).unref();
    return true;
  }

  /** The call that a request goes on with. Some clients send the same payment on to the new place. */
  take(request: Request, payment: Payment | undefined): PaidCall | undefined {
    for (const [call, location] of this.waiting) {
      if (location !== withoutFragment(request.url) || (payment && JSON.stringify(payment) !== JSON.stringify(call.payment))) continue;
      this.waiting.delete(call);
      return call;
    }
    return undefined;
  }
}

function withoutFragment(url: string): string {
  return url.replace(/#.*/, "");
}
