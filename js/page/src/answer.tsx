// Shows whatever the core has made of the visitor's files or text.

import type { JSX } from "preact";
import { Box } from "./box.js";
import { CheckedRecords } from "./cards.js";
import { HistoryView } from "./history.js";
import { useJob } from "./job.js";
import { FailureBanner, Outcome, Working } from "./parts.js";
import type { Asked, Call, Cards, Listing } from "./protocol.js";
import { usePage } from "./settings.js";

type Result = Cards | Listing | { needsFolder: true } | { strangersHost: string };

const FAILURES: Record<Asked, { headline: string; meaning: string }> = {
  search: { headline: "The search could not be made", meaning: "That says nothing about any purchase." },
  url: { headline: "No record could be fetched from there", meaning: "The address may be wrong, or the record may not be public." },
  files: {
    headline: "This could not be read as a record",
    meaning: "A record is a whole file with a name like obs_2026-09-28_000013.json. A document needs its .proof.json file with it, and a letter’s folder is taken whole, once it is unzipped. To trust a deployment file, press Change.",
  },
};

export function Answer({ call }: { call: Call }): JSX.Element {
  const { trust, place, go } = usePage();
  const job = useJob<Result>(call, trust);
  const { result, isDone, progress, again } = job;
  if (result && "needsFolder" in result) {
    return (
      <Box needsFolder>
        <p class="notice wary">A search needs the address of the publisher’s public folder.</p>
      </Box>
    );
  }
  if (result && "strangersHost" in result) {
    return (
      <Box>
        <p class="notice wary">
          The link that you followed points to a record at <strong>{result.strangersHost}</strong>. Press Check to fetch it from there.
        </p>
      </Box>
    );
  }
  const isFromList = place.before?.notes.opened !== undefined && place.before.notes.opened === place.fields.find;
  const { from, until, find, url } = place.fields;
  const folder = place.proposal ? undefined : place.fields.in;
  const draft = find?.includes("{") ? "" : (find ?? url);
  const leave = (): void => (isFromList ? history.back() : go({ fields: { from, until, in: folder }, notes: { draft } }));
  return (
    <Outcome back={isFromList ? "Back to the list" : "Check another"} onBack={leave} isDone={isDone}>
      {!result && <Working progress={progress}>Checking…</Working>}
      {result && "error" in result && <FailureBanner failure={result} onAgain={again} {...FAILURES[(result as { asked?: Asked }).asked ?? "files"]} />}
      {result && "cards" in result && <CheckedRecords {...job} result={result} />}
      {result && "purchases" in result && <HistoryView {...job} result={result} />}
    </Outcome>
  );
}
