// A seller's or a buyer's purchases, among the records that cannot be seen.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { AdviceBanner } from "./advice.js";
import { DayChart } from "./chart.js";
import { Banner, BlindSpots, Pill, RetractionNote, Working } from "./parts.js";
import type { Listing, Shown, Verdict } from "./protocol.js";
import { NodeChoice, usePage } from "./settings.js";
import { VERDICTS, type Wording, counted, longDate } from "./words.js";

const ROWS_AT_A_TIME = 50;

export function HistoryView({ result, isDone, progress, again }: Shown<Listing>): JSX.Element {
  const words = wordsOf(result);
  const isOpen = result.status === "consistent" || (result.status === "unknown" && result.problems.length > 0);
  return (
    <article class="card" data-status={result.status}>
      <Banner {...words} headline={`${result.party}: ${words.headline}`}>
        {isOpen && <NodeChoice onAgain={again} />}
      </Banner>
      {result.isSeller && (
        <section class="advice">
          {result.advice && <AdviceBanner {...result.advice} />}
          {!isDone && <Working progress={progress}>Reading the last 30 days, for the check before paying…</Working>}
          {isDone && !result.advice && <p class="quiet">The check before paying needs a node, since only Solana shows how many records are withheld.</p>}
        </section>
      )}
      <section class="story">
        {result.period && <h3>{result.period.map(longDate).join(" to ")}</h3>}
        <Counts {...result} />
        <DayChart days={result.days} />
        <BlindSpots {...result} />
      </section>
      {result.purchases.length > 0 && <Purchases {...result} />}
    </article>
  );
}

/** A list is never green, since a tick would pass for praise of the seller. */
function wordsOf({ status, purchases, isSeller }: Listing): Wording {
  const headline = counted(purchases.length, "public purchase");
  if (status === "verified") {
    return { tone: "note", headline, meaning: "Each record is genuine and anchored. Their payments were not looked up." };
  }
  if (status === "consistent") {
    return { tone: "waiting", headline, meaning: "Each record is signed and intact. Solana has not been asked about them." };
  }
  if (status === "invalid" || status === "conflict") {
    return { tone: "bad", headline: "some of this folder is proven wrong", meaning: "Those records are left out. An audit says more." };
  }
  return purchases.length === 0
    ? { tone: "open", headline: "no purchase was found", meaning: `That does not show that there was none.${isSeller ? "" : " Only wallets that paid are searched, so give a seller by its host."}` }
    : { tone: "open", headline: `${headline}, not fully checked`, meaning: "The list may be incomplete, or unconfirmed by Solana." };
}

function Counts({ verdicts, retracted, withheld }: Listing): JSX.Element {
  const doubt = retracted === null ? ", unconfirmed" : "";
  const counts = [
    ...(Object.entries(verdicts) as [Verdict, number][]).map(([verdict, count]) => ({ ...VERDICTS[verdict], label: VERDICTS[verdict].label + doubt, count })),
    { style: "retracted", label: "Retracted", count: retracted ?? 0 },
    { style: "withheld", label: "Withheld, of any seller", count: withheld },
  ];
  return (
    <>
      <ul class="counts">
        {counts
          .filter(({ count }) => count > 0)
          .map(({ style, label, count }) => (
            <li class={style}>
              <strong>{count.toLocaleString("en")}</strong> {label}
            </li>
          ))}
      </ul>
      {retracted === null && <p class="quiet">No retraction was looked for, so some of these may have been taken back.</p>}
      {withheld > 0 && (
        <p class="remark">
          <strong>The publisher withholds {counted(withheld, "record")} of this period.</strong> A failure stays private until its
          seller has been told. Whose these are is not public, so some could belong here.
        </p>
      )}
    </>
  );
}

function Purchases({ purchases, verdicts }: Listing): JSX.Element {
  const { place, go, amend } = usePage();
  const { fields, notes } = place;
  const [, redraw] = useState({});
  const rows = notes.rows ?? ROWS_AT_A_TIME;
  const list = useRef<HTMLUListElement>(null);
  const wanted = purchases.filter(({ verdict, retraction }) => !fields.verdict || (verdict === fields.verdict && !retraction)).reverse();
  // The focus goes to the row that was opened, or to the first that has been added.
  useLayoutEffect(() => {
    const row = list.current?.children[wanted.findIndex(({ id }) => id === notes.opened)];
    row?.querySelector("button")?.focus({ preventScroll: true });
  }, [rows]);
  const open = (id: string): void => {
    notes.opened = id;
    go({ fields: { find: id, in: fields.in }, isTyped: place.isTyped });
  };
  const showMore = (): void => {
    Object.assign(notes, { rows: rows + ROWS_AT_A_TIME, opened: wanted[rows]?.id });
    redraw({});
  };
  return (
    <section>
      <fieldset>
        <legend>Show, newest first</legend>
        {[undefined, ...(Object.keys(verdicts) as Verdict[])].map((verdict) => (
          <label class="choice">
            <input type="radio" name="verdict" checked={fields.verdict === verdict} onChange={() => amend({ fields: { ...fields, verdict } })} /> {verdict ? VERDICTS[verdict].label : "All"}
          </label>
        ))}
      </fieldset>
      {wanted.length === 0 && <p class="quiet">No public purchase has that verdict.</p>}
      <ul class="purchases" ref={list}>
        {wanted.slice(0, rows).map(({ id, verdict, paid, resourceUrl, retraction }) => (
          <li key={id}>
            <button type="button" class="plain" onClick={() => open(id)}>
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
      {rows < wanted.length && (
        <button type="button" onClick={showMore}>
          Show more
        </button>
      )}
    </section>
  );
}
