// Small pieces that several views share.

import type { ComponentChildren, JSX } from "preact";
import type { Progress } from "../../package/src/options.js";
import type { Failure, Retraction, Verdict } from "./protocol.js";
import { type Tone, VERDICTS, type Wording, counted, longDate } from "./words.js";

export function Mark({ tone }: { tone: Tone }): JSX.Element {
  return <span class={`mark ${tone}`} aria-hidden="true" />;
}

export function Banner({ tone, headline, meaning, children }: Wording & { children?: ComponentChildren }): JSX.Element {
  return (
    <section class={`answer ${tone}`}>
      <Mark tone={tone} />
      <div aria-live="polite">
        <h2>{headline}</h2>
        <p>{meaning}</p>
        {children}
      </div>
    </section>
  );
}

export function FailureBanner({ failure, headline, meaning, onAgain }: { failure: Failure; onAgain: () => void } & Omit<Wording, "tone">): JSX.Element {
  return (
    <Banner tone={failure.status === "invalid" ? "bad" : "open"} headline={headline} meaning={meaning}>
      {failure.status === "unknown" ? (
        <>
          <Reasons summary="A server did not answer as it should" lines={[failure.error]} />
          <p class="buttons">
            <button type="button" onClick={onAgain}>
              Try again
            </button>
          </p>
        </>
      ) : (
        <p class="quiet">The reason: {failure.error}.</p>
      )}
    </Banner>
  );
}

/** The words of a node or a host, which few visitors need. */
export function Reasons({ summary, lines }: { summary: string; lines: string[] }): JSX.Element {
  return (
    <details class="quiet">
      <summary>{summary}</summary>
      <ul>
        {lines.map((line) => (
          <li>{line}</li>
        ))}
      </ul>
    </details>
  );
}

export function BlindSpots({ problems = [], unsearched = 0 }: { problems?: string[]; unsearched?: number }): JSX.Element | null {
  if (problems.length + unsearched === 0) return null;
  return (
    <div class="notice wary">
      <strong>The search was not complete.</strong> {unsearched > 0 && `It left out ${counted(unsearched, "public record")}.`}
      {problems.length > 0 && <Reasons summary="What went wrong" lines={problems} />}
    </div>
  );
}

export function Pill({ verdict }: { verdict: Verdict }): JSX.Element {
  return <span class={`pill ${VERDICTS[verdict].style}`}>{VERDICTS[verdict].label}</span>;
}

export function RetractionNote({ time, reason }: Retraction): JSX.Element {
  return (
    <p class="retraction">
      <strong>
        Retracted on {longDate(time)} at {time.slice(11, 16)} UTC.
      </strong>{" "}
      {reason === null ? "The reason could not be found." : <q><bdi>{reason}</bdi></q>}
    </p>
  );
}

export function Working({ progress, children }: { progress?: Progress; children: ComponentChildren }): JSX.Element {
  return (
    <>
      <p class="working" role="status">
        <span class="spinner" aria-hidden="true" />
        {children}
      </p>
      {progress && (
        <label>
          {progress.done.toLocaleString("en")} of {counted(progress.total, "record")} checked
          <progress value={progress.done} max={progress.total} />
        </label>
      )}
    </>
  );
}

export function Outside({ href, children }: { href: string; children: ComponentChildren }): JSX.Element {
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
      <span aria-hidden="true"> ↗</span>
    </a>
  );
}

interface OutcomeProps {
  back?: string;
  onBack: () => void;
  isDone: boolean;
  children: ComponentChildren;
}

/** Takes the place of a form. A screen reader is told when its job has ended. */
export function Outcome({ back, onBack, isDone, children }: OutcomeProps): JSX.Element {
  return (
    <div class="outcome" data-done={isDone}>
      {back && (
        <button type="button" class="back" onClick={onBack}>
          <span aria-hidden="true">← </span>
          {back}
        </button>
      )}
      <p class="unseen" role="status">
        {isDone && "The result is ready."}
      </p>
      {children}
    </div>
  );
}

/** Gives the fields of a form as text, and keeps the browser from sending it anywhere. */
export function submitted(event: SubmitEvent): (name: string) => string {
  event.preventDefault();
  const fields = new FormData(event.currentTarget as HTMLFormElement);
  return (name) => String(fields.get(name) ?? "").trim();
}

export function save(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
