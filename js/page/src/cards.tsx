// The result of checking records: the answer, the story, each check, and the path.

import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Disclosed } from "./disclosed.js";
import { linkTo } from "./link.js";
import { Banner, BlindSpots, Mark, Pill, RetractionNote, Working, save } from "./parts.js";
import { PathDrawing } from "./path.js";
import type { Card, Cards, Check, GivenFile, Shown } from "./protocol.js";
import { NodeChoice, usePage } from "./settings.js";
import { Story } from "./story.js";
import { hostOf } from "./trust.js";
import { ABSENCES, OUTCOMES, QUESTIONS, type Wording, capitalised, counted, wordsOf } from "./words.js";

const WANT_A_NODE = ["consistent", "unchecked", "genuine-in-part"];

/** The one record that is on the screen, which a response that is dropped next belongs to. */
export const recordInSight: { file?: GivenFile } = {};

export function CheckedRecords(job: Shown<Cards>): JSX.Element {
  const { cards, unread = [], ignored = [] } = job.result;
  const { given } = usePage().place;
  useLayoutEffect(() => {
    const [card, other] = cards;
    const check = given && "check" in given ? given.check : undefined;
    // The core gives no text for a proof, or for a record whose response does not fit.
    const asGiven = check?.files.length !== 1 ? undefined : card?.answer === "wrong-parts" ? check.earlier : check.files[0];
    if (card && !other) recordInSight.file = card.record ? { name: "", source: card.record } : asGiven;
    return () => void delete recordInSight.file;
  }, [cards]);
  return (
    <>
      {cards.length + unread.length === 0 && <NothingFound {...job} />}
      <BlindSpots {...job.result} />
      {cards.length + unread.length > 1 ? <Several {...job} /> : cards.map((card) => <RecordCard card={card} {...job} />)}
      {ignored.length > 0 && (
        <p class="notice open">
          Not checked, since they are no records: <bdi>{ignored.join(", ")}</bdi>. A response is compared only if it is given alone with its record.
        </p>
      )}
    </>
  );
}

function NothingFound({ result: { absence, withheld = 0 }, again }: Shown<Cards>): JSX.Element {
  return (
    <Banner {...ABSENCES[absence ?? "unlisted"]}>
      {absence === "unlisted" && (
        <p class="quiet">
          It may be too recent, or never have been recorded.
          {withheld > 0 && ` The publisher also withholds ${counted(withheld, "record")} from the public, such as failures whose seller has not been told.`}
        </p>
      )}
      {absence === "unreachable" && (
        <p class="buttons">
          <button type="button" onClick={again}>
            Try again
          </button>
        </p>
      )}
    </Banner>
  );
}

function useWords(): (card: Card) => Wording {
  const { title } = usePage().trust.publisher;
  return (card) => wordsOf(card.answer, capitalised(title), card.claim !== null && card.story === null);
}

/** The purchases of a letter or of one transaction, with a line for each that opens its card. */
function Several(job: Shown<Cards>): JSX.Element {
  const { cards, total, unread = [] } = job.result;
  const words = useWords();
  const hasPurchases = cards.some(({ story }) => story);
  const headline = hasPurchases ? `${counted(total.purchases, "purchase")}, for ${total.paid.join(" and ") || "nothing"} in all` : counted(cards.length, "file");
  const chain = cards.find(({ lacksNodeOf }) => lacksNodeOf)?.lacksNodeOf;
  const standing = total.isConfirmed ? "Each that is counted is genuine." : "Not all of them are confirmed yet.";
  return (
    <>
      <Banner tone={total.leftOut + unread.length > 0 && hasPurchases ? "wary" : "note"} headline={headline} meaning={hasPurchases ? standing : "Each has its own result below."}>
        {hasPurchases && total.leftOut > 0 && <p>The total leaves out {counted(total.leftOut, "record")}, which cannot be relied on.</p>}
        {unread.map((reason) => (
          <p class="quiet">Not read: {reason}.</p>
        ))}
        {!job.isDone && <Working>Asking the node…</Working>}
        {chain && <MissingNode chain={chain} subject="A payment" />}
        {job.isDone && cards.some(({ answer, lacksNodeOf }) => WANT_A_NODE.includes(answer) && !(lacksNodeOf && answer === "genuine-in-part")) && <NodeChoice onAgain={job.again} />}
      </Banner>
      {cards.map((card) => (
        <details class="one-of-several">
          <summary>
            <Mark tone={words(card).tone} />
            <span>
              <code>{card.claim?.id}</code> {card.claim?.verdict && <Pill verdict={card.claim.verdict} />} <bdi>{card.story?.paid}</bdi>
              <small>{words(card).headline}</small>
            </span>
          </summary>
          <RecordCard card={card} {...job} />
        </details>
      ))}
    </>
  );
}

function RecordCard({ card, isDone, again, result }: { card: Card } & Shown<Cards>): JSX.Element {
  const { trust } = usePage();
  const words = useWords()(card);
  const chain = card.lacksNodeOf;
  const cause = result.trouble ?? firstCause(card.checks.filter(({ name }) => !(chain && name === "payment")));
  const meaning = chain && card.answer === "genuine-in-part" && !cause ? "The day’s account on Solana shows that it has not changed." : words.meaning;
  return (
    <article class="card" data-answer={card.answer}>
      <Banner {...words} meaning={meaning}>
        {card.hasItsResponse && <p>The response that you gave matches the one that was recorded.</p>}
        {result.response && !card.hasItsResponse && (
          <p>
            <bdi>“{result.response}”</bdi> was taken for its response. If it is something else, check the record alone.
          </p>
        )}
        {card.retraction ? <RetractionNote {...card.retraction} /> : cause && <p class="quiet">{cause}</p>}
        {!isDone && <Working>Asking {trust.nodes.map(hostOf).join(" and ")}…</Working>}
        {card.answer === "unchecked" && location.protocol === "file:" && (
          <p class="quiet">Some nodes refuse a page that was opened from disk, and answer the same page on a web host.</p>
        )}
        {chain && <MissingNode chain={chain} subject="Its payment" />}
        {isDone && WANT_A_NODE.includes(card.answer) && (cause || !chain) && <NodeChoice onAgain={again} />}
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

function MissingNode({ chain, subject }: { chain: NonNullable<Card["lacksNodeOf"]>; subject: string }): JSX.Element {
  const { openPanel } = usePage();
  return (
    <>
      <p>
        {subject} was made on {capitalised(chain.name)}, and no node is set for that chain.
      </p>
      <p class="buttons">
        <button type="button" onClick={() => openPanel(chain.id)}>
          Set a node for {capitalised(chain.name)}
        </button>
      </p>
    </>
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
      <details open={outcome === "failed"}>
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
  const [isCopied, setCopied] = useState(false);
  const { deployment } = usePage().place.fields;
  const link = linkTo({ record, deployment });
  const copy = (): void => {
    setShown(true);
    // A page on plain http has no clipboard, and the link is then copied from its field.
    navigator.clipboard?.writeText(link).then(() => setCopied(true), () => undefined);
  };
  return (
    <section>
      <p class="buttons">
        <button type="button" onClick={() => save(name, record)}>
          Save this record
        </button>
        <button type="button" aria-expanded={isShown} onClick={copy}>
          Copy a link to it
        </button>
      </p>
      {isShown && (
        <label>
          <span role="status">{isCopied && "Copied. "}</span>
          This link holds the whole record, with all that it discloses. Any copy of this page takes it.
          <input readOnly value={link} onFocus={(event) => event.currentTarget.select()} />
        </label>
      )}
    </section>
  );
}
