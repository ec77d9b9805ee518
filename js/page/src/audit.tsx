// Audits the publisher's whole history. The core draws the report, as it does for the command.

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { forget, useJob } from "./job.js";
import { FailureBanner, Outcome, Working, save, submitted } from "./parts.js";
import { type Place, folderOf } from "./place.js";
import type { Call, JobState, Report } from "./protocol.js";
import { FolderField, NodeChoice, folderField, usePage } from "./settings.js";
import { showReport } from "./trusted.js";

/** The second tap of a double one must not land on Cancel. */
const MILLISECONDS_BEFORE_CANCEL = 600;

function callOf(place: Place): Call {
  return { audit: { folder: folderOf(place), payments: place.fields.payments !== undefined } };
}

export function AuditView(): JSX.Element {
  const { place } = usePage();
  return place.fields.audit === "run" && folderOf(place) && !place.proposal ? <Audit /> : <AuditForm />;
}

function AuditForm(): JSX.Element {
  const { trust, place, go, amend } = usePage();
  const start = (event: SubmitEvent): void => {
    const field = submitted(event);
    const fields = { audit: "run", in: folderField(field("folder"), trust), payments: field("payments") || undefined };
    forget(callOf({ ...place, fields, proposal: undefined }), trust);
    // Going back then finds the form as it was filled in.
    if (!place.proposal) amend({ fields: { ...fields, audit: "" }, isTyped: true });
    go({ fields });
  };
  return (
    <form onSubmit={start}>
      <h2 class="lead">Audit the publisher</h2>
      <p class="intro">
        An audit checks every published record, and compares each day with Solana. It finds records that were changed, and days that
        were dropped. It downloads the whole history, so it can take a while.
      </p>
      <FolderField isRequired />
      <label class="choice">
        <input type="checkbox" name="payments" defaultChecked={place.fields.payments !== undefined} /> Also look up every payment, which is much slower
      </label>
      <button class="primary">Start the audit</button>
    </form>
  );
}

function Audit(): JSX.Element {
  const { trust, place, go, amend } = usePage();
  const { result, progress, isDone, again } = useJob<Report>(callOf(place), trust);
  const form = { fields: { ...place.fields, audit: "" } };
  const cancel = (): void => {
    forget(callOf(place), trust);
    amend(form);
  };
  return (
    <Outcome back={isDone ? "Audit again" : undefined} onBack={() => go(form)} isDone={isDone}>
      {!result && <Running progress={progress} onCancel={cancel} />}
      {result && "error" in result && <FailureBanner failure={result} onAgain={again} headline="The audit could not be made" meaning="That says nothing about the publisher." />}
      {result && "sections" in result && <Finished {...result} onAgain={again} />}
    </Outcome>
  );
}

function Running({ progress, onCancel }: Pick<JobState<Report>, "progress"> & { onCancel: () => void }): JSX.Element {
  const [isNew, setNew] = useState(true);
  useEffect(() => void setTimeout(() => setNew(false), MILLISECONDS_BEFORE_CANCEL), []);
  return (
    <section class="running">
      <h2 class="lead">Auditing…</h2>
      <Working progress={progress}>Reading the folder and the chain…</Working>
      <button type="button" disabled={isNew} onClick={onCancel}>
        Cancel
      </button>
    </section>
  );
}

function Finished({ sections, document, onAgain }: Report & { onAgain: () => void }): JSX.Element {
  const report = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (report.current) showReport(report.current, sections);
  }, [sections]);
  // The page's own address is in use, so a day of the calendar is opened without it.
  const openDay = (event: MouseEvent): void => {
    const target = (event.target as Element).closest("a.date")?.getAttribute("href");
    const day = target && window.document.getElementById(target.slice(1));
    if (!day) return;
    event.preventDefault();
    day.closest("details")?.setAttribute("open", "");
    day.tabIndex = -1;
    day.focus();
  };
  return (
    <>
      <div class="buttons actions">
        <button type="button" onClick={() => save("audit.html", document)}>
          Save this report
        </button>
        <NodeChoice onAgain={onAgain} />
      </div>
      <div ref={report} onClick={openDay} />
    </>
  );
}
