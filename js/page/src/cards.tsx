// The result of checking records: the answer, the story, each check, and the path.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Disclosed } from "./disclosed.js";
import { useJob } from "./job.js";
import { linkTo } from "./link.js";
import { Banner, FailureBanner, Mark, RetractionNote, Working, save } from "./parts.js";
import { PathDrawing } from "./path.js";
import type { Call, Card, Cards, Check } from "./protocol.js";
import { NodeChoice, useTrust } from "./settings.js";
import { Story } from "./story.js";
import { hostOf, nameOf } from "./trust.js";
import { OUTCOMES, QUESTIONS, counted, wordsOf } from "./words.js";

const WANT_A_NODE = ["consistent", "unchecked", "genuine-in-part"];

export function CheckedRecords({ call }: { call: Call }): JSX.Element {
  const { trust } = useTrust();
  const { result, isDone } = useJob<Cards>(call, trust);
  const isSearch = "find" in call;
  const view = (): JSX.Element => {
    if (!result) return <Working>{isSearch ? "Searching…" : "Checking…"}</Working>;
    if ("error" in result) return <FailureBanner failure={result} {...failureOf(call)} />;
    return (
      <>
        {result.cards.length === 0 && <NothingFound {...result} />}
        {"checkAll" in call && <p>This page came with {counted(result.cards.length, "purchase")}, and checks each of them.</p>}
        {isSearch && result.cards.length > 1 && <p>This transaction paid for {counted(result.cards.length, "public purchase")}.</p>}
        <BlindSpots {...result} />
        {result.cards.map((card) => (
          <RecordCard card={card} isDone={isDone} trouble={result.trouble} />
        ))}
      </>
    );
  };
  return <div data-done={isDone}>{view()}</div>;
}

function failureOf(call: Call): { headline: string; meaning: string } {
  if ("checkAll" in call) return { headline: "These purchases could not be checked", meaning: "Try each of their files alone." };
  if (!("check" in call)) return { headline: "The search could not be made", meaning: "That says nothing about the purchase." };
  if (call.check.some((source) => typeof source === "object" && "url" in source)) {
    return { headline: "No record could be fetched from there", meaning: "The address may be wrong, or the record may not be public." };
  }
  if (call.check.length > 1) {
    return { headline: "These two files do not go together", meaning: "Choose one record, alone or with its response, or one document with its proof." };
  }
  return {
    headline: "This could not be read as a record",
    meaning: "A record is a whole file with a name like obs_2026-09-28_000013.json. A document needs its .proof.json file with it.",
  };
}

function NothingFound({ withheld = 0, isTampered, isWithheld }: Cards): JSX.Element {
  if (isTampered) {
    return <Banner tone="bad" headline="Some of this folder is proven wrong" meaning="It has no copy of this record that can be used. An audit says more." />;
  }
  if (isWithheld) {
    const meaning = "The publisher counts it, and withholds it. A failure stays private until its seller has been told, so ask the publisher for the file.";
    return <Banner tone="open" headline="This record is not public" meaning={meaning} />;
  }
  return (
    <Banner tone="open" headline="No such record was found" meaning="That does not show that there was no such purchase.">
      <p class="quiet">
        It may be too recent, or never have been recorded.
        {withheld > 0 && ` The publisher also withholds ${counted(withheld, "record")} from the public, such as failures whose seller has not been told.`}
      </p>
    </Banner>
  );
}

export function BlindSpots({ problems = [], unsearched = 0 }: { problems?: string[]; unsearched?: number }): JSX.Element | null {
  if (problems.length + unsearched === 0) return null;
  return (
    <div class="notice wary">
      <strong>The search was not complete.</strong> {unsearched > 0 && `It left out ${counted(unsearched, "public record")}.`}
      <ul>
        {problems.map((problem) => (
          <li>{problem}</li>
        ))}
      </ul>
    </div>
  );
}

function RecordCard({ card, isDone, trouble }: { card: Card; isDone: boolean; trouble?: string }): JSX.Element {
  const { trust } = useTrust();
  const words = wordsOf(card.answer, nameOf(trust.publisher), card.claim !== null && card.story === null);
  const cause = trouble ?? firstCause(card.checks);
  return (
    <article class="card" data-answer={card.answer}>
      <Banner {...words}>
        {card.retraction ? <RetractionNote {...card.retraction} /> : cause && <p class="quiet">{cause}</p>}
        {!isDone && <Working>Asking {trust.nodes.map(hostOf).join(" and ")}…</Working>}
        {card.answer === "unchecked" && location.protocol === "file:" && (
          <p class="quiet">Some nodes refuse a page that was opened from disk, and answer the same page on a web host.</p>
        )}
        {isDone && WANT_A_NODE.includes(card.answer) && <NodeChoice />}
      </Banner>
      <Story card={card} />
      <Disclosed card={card} />
      <section>
        <h3>Each check</h3>
        <ul class="checks">
          {card.checks.filter(({ name, outcome }) => name !== "tempo" || outcome !== "skipped").map((check) => (
            <CheckLine {...check} />
          ))}
        </ul>
      </section>
      <PathDrawing card={card} />
      {card.record !== null && card.claim && <Keep name={`${card.claim.id}.json`} record={card.record} />}
    </article>
  );
}

/** The check that most stands in the way. Its details are further down. */
function firstCause(checks: Check[]): string | undefined {
  const check = checks.find(({ outcome }) => outcome === "failed") ?? checks.find(({ outcome }) => outcome === "unknown");
  return check && `${QUESTIONS[check.name]} ${OUTCOMES[check.outcome].label}.`;
}

function CheckLine({ name, outcome, detail }: Check): JSX.Element {
  const { tone, label } = OUTCOMES[outcome];
  return (
    <li class={tone} data-check={name}>
      <details open={outcome === "failed" || outcome === "unknown"}>
        <summary>
          <Mark tone={tone} />
          <span>{QUESTIONS[name]}</span>
          <strong>{label}</strong>
        </summary>
        <p>
          <code>
            {name}: {detail}
          </code>
        </p>
      </details>
    </li>
  );
}

function Keep({ name, record }: { name: string; record: string }): JSX.Element {
  const [isShown, setShown] = useState(false);
  return (
    <section>
      <p class="buttons">
        <button type="button" onClick={() => save(name, record)}>
          Save this record
        </button>
        <button type="button" aria-expanded={isShown} onClick={() => setShown(!isShown)}>
          Get a link to it
        </button>
      </p>
      {isShown && (
        <label>
          This link holds the whole record
          <input readOnly value={linkTo(record)} onFocus={(event) => event.currentTarget.select()} />
        </label>
      )}
    </section>
  );
}
