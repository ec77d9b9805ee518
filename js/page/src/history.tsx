// A seller's or a buyer's purchases, beside the number of records that cannot be seen.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { BlindSpots } from "./cards.js";
import { useJob } from "./job.js";
import { Banner, FailureBanner, Pill, RetractionNote, Working } from "./parts.js";
import type { Call, Listing, Verdict } from "./protocol.js";
import { NodeChoice, useTrust } from "./settings.js";
import { VERDICTS, type Wording, counted, longDate } from "./words.js";

const ROWS_AT_A_TIME = 50;

interface Props {
  call: Call;
  party: string;
  onOpen: (id: string) => void;
}

export function HistoryView({ call, party, onOpen }: Props): JSX.Element {
  const { result, isDone } = useJob<Listing>(call, useTrust().trust);
  if (!result) return <Working>Searching…</Working>;
  if ("error" in result) {
    return <FailureBanner failure={result} headline="The search could not be made" meaning="That says nothing about the purchases." />;
  }
  return (
    <article class="card" data-done={isDone} data-status={result.status}>
      <Banner {...wordsOf(result)}>{result.status === "consistent" && <NodeChoice />}</Banner>
      <section class="story">
        <h3>
          <bdi>{party}</bdi>
          {result.period && `, ${result.period.map(longDate).join(" to ")}`}
        </h3>
        <Counts {...result} />
        <BlindSpots {...result} />
      </section>
      {result.purchases.length > 0 && <Purchases purchases={result.purchases} onOpen={onOpen} />}
    </article>
  );
}

function wordsOf({ status, purchases }: Listing): Wording {
  const headline = counted(purchases.length, "public purchase");
  if (status === "verified") {
    return { tone: "good", headline, meaning: "Each record is genuine and anchored. Their payments were not looked up." };
  }
  if (status === "consistent") {
    return { tone: "waiting", headline, meaning: "Each record is signed and intact. Solana has not been asked about them." };
  }
  if (status === "invalid" || status === "conflict") {
    return { tone: "bad", headline: "Some of this folder is proven wrong", meaning: "Those records are left out. An audit says more." };
  }
  return purchases.length === 0
    ? { tone: "open", headline: "No purchase was found", meaning: "That does not show that there was none." }
    : { tone: "open", headline: `${headline}, not fully checked`, meaning: "The list may be incomplete, or unconfirmed by Solana." };
}

function Counts({ verdicts, retracted, withheld }: Listing): JSX.Element {
  const counts = Object.entries(verdicts) as [Verdict, number][];
  return (
    <>
      <ul class="counts">
        {counts.map(([verdict, count]) => (
          <li class={VERDICTS[verdict].style}>
            <strong>{count.toLocaleString("en")}</strong> {VERDICTS[verdict].label}
          </li>
        ))}
        {retracted !== null && retracted > 0 && (
          <li class="retracted">
            <strong>{retracted.toLocaleString("en")}</strong> Retracted
          </li>
        )}
      </ul>
      {retracted === null && <p class="quiet">No retraction was looked for.</p>}
      {withheld > 0 && (
        <p class="remark">
          <strong>The publisher also withholds {counted(withheld, "record")} of this period.</strong> A failure stays private until its
          seller has been told. Whose these are is not public, so some could belong here.
        </p>
      )}
    </>
  );
}

function Purchases({ purchases, onOpen }: Pick<Listing, "purchases"> & Pick<Props, "onOpen">): JSX.Element {
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  return (
    <section>
      <h3>Newest first</h3>
      <ul class="purchases">
        {purchases
          .slice(-shown)
          .reverse()
          .map(({ id, verdict, paid, resourceUrl, retraction }) => (
            <li>
              <button type="button" class="plain" onClick={() => onOpen(id)}>
                {id}
              </button>
              {retraction ? <span class="pill retracted">Retracted</span> : <Pill verdict={verdict} />}
              <span class="quiet">
                <bdi>{paid}</bdi> for <bdi>{resourceUrl}</bdi>
              </span>
              {retraction && <RetractionNote {...retraction} />}
            </li>
          ))}
      </ul>
      {shown < purchases.length && (
        <button type="button" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
          Show more
        </button>
      )}
    </section>
  );
}
