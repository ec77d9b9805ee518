// Small pieces that several views share.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Failure, Retraction, Verdict } from "./protocol.js";
import { type Tone, VERDICTS, type Wording, longDate } from "./words.js";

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

export function FailureBanner({ failure, headline, meaning }: { failure: Failure; headline: string; meaning: string }): JSX.Element {
  return (
    <Banner tone={failure.status === "invalid" ? "bad" : "open"} headline={headline} meaning={meaning}>
      <p class="quiet">{failure.error}</p>
    </Banner>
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

export function Working({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="working" role="status">
      <span class="spinner" aria-hidden="true" />
      {children}
    </p>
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

/** Takes the place of a form, and so takes the keyboard's focus too. */
export function Outcome({ back, onBack, children }: { back: string; onBack: () => void; children: ComponentChildren }): JSX.Element {
  const region = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    region.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
    const view = region.current?.parentElement;
    // Otherwise the focus would be lost with this element, and the next Tab would start anywhere.
    return () => view?.focus({ preventScroll: true });
  }, []);
  return (
    <div class="outcome" ref={region} tabIndex={-1}>
      <button type="button" class="back" onClick={onBack}>
        <span aria-hidden="true">← </span>
        {back}
      </button>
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
