// Audits the publisher's whole history. The core draws the report, as it does for the command.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useJob } from "./job.js";
import { FailureBanner, Outcome, save, submitted } from "./parts.js";
import type { Call, JobState, Report } from "./protocol.js";
import { FolderField, NodeChoice, useTrust } from "./settings.js";
import { showReport } from "./trusted.js";
import { counted } from "./words.js";

export function AuditView(): JSX.Element {
  const { trust, setFolder } = useTrust();
  const [started, setStarted] = useState<{ call: Call; publisher: unknown }>();
  const start = (event: SubmitEvent): void => {
    const field = submitted(event);
    const call = { audit: { folder: field("folder"), payments: field("payments") !== "" } };
    setFolder(field("folder"));
    setStarted({ call, publisher: trust.publisher });
  };
  // Another publisher has another folder.
  if (started?.publisher === trust.publisher) return <Audit call={started.call} onEnd={() => setStarted(undefined)} />;
  return (
    <form onSubmit={start}>
      <h2 class="lead">Audit the publisher</h2>
      <p class="intro">
        An audit checks every published record, and compares each day with Solana. It finds records that were changed, and days that
        were dropped. It downloads the whole history, so it can take a while.
      </p>
      <FolderField />
      <label class="choice">
        <input type="checkbox" name="payments" /> Also look up every payment, which is much slower
      </label>
      <button class="primary">Start the audit</button>
    </form>
  );
}

function Audit({ call, onEnd }: { call: Call; onEnd: () => void }): JSX.Element {
  const { result, progress, isDone } = useJob<Report>(call, useTrust().trust);
  return (
    <Outcome back={isDone ? "Audit again" : "Back"} onBack={onEnd}>
      <div data-done={isDone}>
        {!result && <Running progress={progress} onCancel={onEnd} />}
        {result && "error" in result && (
          <FailureBanner failure={result} headline="The audit could not be made" meaning="That says nothing about the publisher." />
        )}
        {result && "sections" in result && <Finished {...result} />}
      </div>
    </Outcome>
  );
}

function Running({ progress, onCancel }: Pick<JobState<Report>, "progress"> & { onCancel: () => void }): JSX.Element {
  return (
    <section class="running">
      <h2 class="lead">Auditing…</h2>
      <label>
        {progress ? `${progress.done.toLocaleString("en")} of ${counted(progress.total, "record")} checked` : "Reading the index and the chain"}
        {progress ? <progress value={progress.done} max={progress.total} /> : <progress />}
      </label>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </section>
  );
}

function Finished({ sections, document }: Report): JSX.Element {
  const place = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (place.current) showReport(place.current, sections);
  }, [sections]);
  return (
    <>
      <div ref={place} />
      <div class="buttons">
        <button type="button" onClick={() => save("audit.html", document)}>
          Save this report
        </button>
        <NodeChoice />
      </div>
    </>
  );
}
