// The one box, which takes whatever a visitor has. The core tells what that is.

import type { JSX, TargetedEvent } from "preact";
import { named } from "./files.js";
import { forget } from "./job.js";
import { pastedLink } from "./link.js";
import { submitted } from "./parts.js";
import { type Place, folderOf } from "./place.js";
import type { Call } from "./protocol.js";
import { FolderField, folderField, usePage } from "./settings.js";
import { capitalised } from "./words.js";

/** What a place asks of the core, unless it is the box itself. */
export function callOf(place: Place): Call | undefined {
  const { find, url, from, until } = place.fields;
  const text = find ?? url;
  return place.given ?? (text ? { ask: { text, folder: folderOf(place) || undefined, from, until, isTyped: place.isTyped } } : undefined);
}

/** `needsFolder` says that a search has been tried without one. */
export function Box({ needsFolder = false, children }: { needsFolder?: boolean; children?: JSX.Element }): JSX.Element {
  const { trust, place, go, amend, follow } = usePage();
  const { notes, fields } = place;
  const isOfDocuments = trust.publisher.kind === "documents";
  const ask = (event: SubmitEvent): void => {
    const field = submitted(event);
    const text = (notes.draft = field("text"));
    const link = pastedLink(text);
    if (link) return follow(link);
    const narrowed = { from: field("from") || undefined, until: field("until") || undefined, in: folderField(field("folder"), trust) };
    const next = { ...place, proposal: undefined, given: undefined, isTyped: true, fields: { find: text, ...narrowed } };
    forget(callOf(next), trust);
    // Going back then finds the form as it was filled in.
    amend({ fields: { ...fields, ...narrowed, in: place.proposal ? fields.in : narrowed.in }, isTyped: place.isTyped || !(fields.find ?? fields.url ?? place.proposal) });
    go({ fields: next.fields });
  };
  const choose = ({ currentTarget }: TargetedEvent<HTMLInputElement>): void => {
    const files = named(currentTarget.files ?? []);
    if (files.length > 0) go({ given: { check: { files } } });
  };
  return (
    <>
      <h2 class="lead">{isOfDocuments ? "Is this document genuine?" : "Is this record genuine?"}</h2>
      <p class="intro">
        <bdi>{capitalised(trust.publisher.title)}</bdi>{" "}
        {isOfDocuments ? "keeps a log of documents." : "pays for web services, and signs a record of what came back each time."} Every
        day is then anchored on the Solana blockchain, so that nobody can change it afterwards. Checking is free, and needs no wallet.
      </p>
      <form class="box" onSubmit={ask}>
        {children}
        <label>
          {isOfDocuments ? "Paste a link, an id or a fingerprint" : "Paste a record, a link, a transaction, a seller or a wallet"}
          <textarea
            name="text"
            rows={2}
            required
            spellcheck={false}
            autocapitalize="none"
            autocomplete="off"
            defaultValue={notes.draft ?? fields.find ?? fields.url}
            onInput={({ currentTarget }) => (notes.draft = currentTarget.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }}
          />
        </label>
        <div class="buttons">
          <button class="primary">Check</button>
          <label class="button chooser">
            Choose files
            <input type="file" multiple onChange={choose} />
          </label>
          <label class="button chooser">
            Choose a folder
            <input type="file" {...{ webkitdirectory: true }} onChange={choose} />
          </label>
        </div>
        <p class="quiet">Or drop files or a folder anywhere on this page. They are read in your browser, and not uploaded.</p>
        <details open={needsFolder || Boolean(fields.from ?? fields.until ?? fields.in)}>
          <summary>Where and when to search</summary>
          <FolderField isRequired={needsFolder} />
          <div class="pair">
            <label>
              First day (optional)
              <input type="date" name="from" defaultValue={fields.from} />
            </label>
            <label>
              Last day (optional)
              <input type="date" name="until" defaultValue={fields.until} />
            </label>
          </div>
        </details>
      </form>
    </>
  );
}
