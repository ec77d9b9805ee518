// The answer of the check before paying, as `check` gives it.

import type { JSX } from "preact";
import { Banner, Reasons } from "./parts.js";
import type { Advice } from "./protocol.js";
import type { Wording } from "./words.js";

// Green and red say whether a record is genuine, so neither is used for a seller.
const ANSWERS: Record<Advice["answer"], Omit<Wording, "meaning">> = {
  pay: { tone: "note", headline: "The check says: pay" },
  avoid: { tone: "wary", headline: "The check says: avoid" },
  unknown: { tone: "open", headline: "The check says: unknown" },
};

export function AdviceBanner({ answer, seller, range, reasons, withheld }: Advice): JSX.Element {
  const rate = `${Math.floor(100 * range.low)}% to ${Math.ceil(100 * range.high)}%`;
  const doubt = withheld > 0 ? ` That allows for the records that are neither public nor retracted, ${withheld.toLocaleString("en")} in all, to be its failures.` : "";
  return (
    <Banner {...ANSWERS[answer]} meaning={`By this publisher’s last 30 days, ${seller} delivers on ${rate} of paid calls.${doubt}`}>
      <ul class="reasons">
        {reasons.map(({ code, detail }) => (
          <li>{code === "unread" ? <Reasons summary="A server did not answer as it should, so no record could be counted" lines={[detail]} /> : detail}</li>
        ))}
      </ul>
      {range.worst !== range.best && (
        <p class="quiet">
          If all that cannot be seen is this seller’s failures, the answer is “{range.worst}”. If none is, it is “{range.best}”.
        </p>
      )}
    </Banner>
  );
}
