// Takes a record from the visitor: dropped, chosen, pasted or linked.

import type { JSX } from "preact";
import { CheckedRecords } from "./cards.js";
import { type Search, searchFor } from "./find.js";
import { Banner, Outcome, submitted } from "./parts.js";
import type { Call, Source } from "./protocol.js";
import { useTrust } from "./settings.js";
import { hostOf, isWebUrl, nameOf } from "./trust.js";

const MAX_FILE_BYTES = 100_000_000;

/** What was given to check, or why it cannot be taken, or a URL that a link suggests. */
export type Given = { call: Call } | { refusal: string } | { suggestion: string } | undefined;

export function given(sources: Source[]): Given {
  if (sources.length > 2) return { refusal: "Choose one record, alone or with its response, or one document with its proof." };
  if (sources.some((source) => source instanceof Blob && source.size > MAX_FILE_BYTES)) {
    return { refusal: "This page takes files of up to 100 MB. The observation-roots command takes larger ones." };
  }
  return sources.length > 0 ? { call: { check: sources } } : undefined;
}

interface Actions {
  onInput: (input: Given) => void;
  onSearch: (search: Search) => void;
}

export function CheckView({ input, ...actions }: { input: Given } & Actions): JSX.Element {
  if (!input || "suggestion" in input) return <CheckForm key={input?.suggestion} suggestion={input?.suggestion} {...actions} />;
  return (
    <Outcome back="Check another" onBack={() => actions.onInput(undefined)}>
      {"call" in input ? <CheckedRecords call={input.call} /> : <Banner tone="open" headline="Nothing was checked" meaning={input.refusal} />}
    </Outcome>
  );
}

function CheckForm({ suggestion, onInput, onSearch }: { suggestion?: string } & Actions): JSX.Element {
  const { publisher } = useTrust().trust;
  const isOfDocuments = publisher.kind === "documents";
  const checkText = (event: SubmitEvent): void => {
    const text = submitted(event)("text");
    if (/^[\w.-]+$/.test(text)) onSearch(searchFor(text));
    else onInput(given([isWebUrl(text) ? { url: text } : text]));
  };
  return (
    <>
      <h2 class="lead">{isOfDocuments ? "Is this document genuine?" : "Is this record genuine?"}</h2>
      <p class="intro">
        <bdi>{nameOf(publisher)}</bdi>{" "}
        {isOfDocuments ? "keeps a log of documents." : "pays for web services, and signs a record of what came back each time."} Every
        day is then anchored on the Solana blockchain, so that nobody can change it afterwards. Checking is free, and needs no wallet.
      </p>
      <label class="drop">
        <strong>{isOfDocuments ? "Drop a document and its proof here" : "Drop a record here"}</strong>
        <span class="button">{isOfDocuments ? "Choose both files" : "Choose a file"}</span>
        <span class="quiet">It is read in your browser, and not uploaded.</span>
        <input type="file" multiple onChange={(event) => onInput(given([...(event.currentTarget.files ?? [])]))} />
      </label>
      <form onSubmit={checkText}>
        {suggestion && (
          <p class="notice wary">
            The link that you followed points to a record at <strong>{hostOf(suggestion)}</strong>. Press Check to fetch it from there.
          </p>
        )}
        <label>
          Or paste its text, its web address, its id or its payment’s transaction
          <textarea name="text" rows={3} required spellcheck={false} defaultValue={suggestion} />
        </label>
        <button class="primary">Check</button>
      </form>
    </>
  );
}
