// What a record says, in a sentence and then in full.

import type { JSX } from "preact";
import { Outside, Pill } from "./parts.js";
import type { Card } from "./protocol.js";
import { VERDICTS, longDate, shortened } from "./words.js";

export function Story({ card }: { card: Card }): JSX.Element | null {
  const { story, claim, answer } = card;
  if (!claim) return null;
  if (!story || !claim.payment || !claim.verdict) {
    return (
      <section class="story">
        <h3>The document</h3>
        <dl class="facts">
          <Fact name="Its place in the log" value={claim.id} />
          <Fact name="Its fingerprint" value={claim.digest} />
        </dl>
      </section>
    );
  }
  const { payment, verdict } = claim;
  const isVouchedFor = answer === "genuine" || answer === "genuine-in-part";
  const isPaid = card.checks.some(({ name, outcome }) => name === "payment" && outcome === "passed");
  const explorer = card.links.find(({ label }) => label === "payment");
  return (
    <section class={isVouchedFor ? "story" : "story doubted"}>
      <h3>{isVouchedFor ? "What it says" : "What this copy claims"}</h3>
      <p class="sentence">
        <bdi>{shortened(payment.payer)}</bdi> paid <bdi>{shortened(story.paid, 48)}</bdi> to{" "}
        <bdi>{shortened(story.seller ?? payment.payTo, 253)}</bdi> on {longDate(story.day)}.
      </p>
      <p>
        <Pill verdict={verdict} /> {VERDICTS[verdict].meaning}
        {story.httpStatus === null ? "." : ` (HTTP ${story.httpStatus}).`}
      </p>
      {isVouchedFor && (
        <p class="quiet">
          {isPaid ? "The payment is confirmed on its chain." : "The payment itself was not checked."} What came back is
          the signer’s own word. {explorer && <Outside href={explorer.url}>See the payment</Outside>}
        </p>
      )}
      {isVouchedFor && verdict !== "DELIVERED" && (
        <p class="quiet">
          To dispute the record, contact <code>{story.contact}</code>
        </p>
      )}
      {claim.corrections.map(({ kind, by, text }) => (
        <p class="remark">
          <strong>Unsigned remark</strong>, which anyone could have added ({kind}, by <bdi>{by}</bdi>): <bdi>{text}</bdi>
        </p>
      ))}
      <dl class="facts">
        <Fact name="Record" value={claim.id} />
        <Fact name="Called" value={[story.method, claim.resourceUrl].filter(Boolean).join(" ")} />
        <Fact name="Transaction" value={payment.transaction} />
      </dl>
      <details>
        <summary>All the details</summary>
        <dl class="facts">
          <Fact name="Time" value={story.time} />
          <Fact name="Signer’s words" value={story.reason} />
          <Fact name="Buyer" value={payment.payer} />
          <Fact name="Paid to" value={payment.payTo} />
          <Fact name="Amount" value={`${story.paid}, which is ${payment.amount} of the smallest unit of ${payment.asset}`} />
          <Fact name="Chain" value={payment.network} />
          <Fact name="Signer" value={story.observer} />
          <Fact name="Where to dispute" value={story.contact} />
          <Fact name="Fingerprint" value={claim.digest} />
        </dl>
      </details>
    </section>
  );
}

function Fact({ name, value }: { name: string; value: string | null }): JSX.Element | null {
  return value === null ? null : (
    <>
      <dt>{name}</dt>
      <dd>
        <code>{value}</code>
      </dd>
    </>
  );
}
