// Searches the publisher's folder for one purchase, or for a seller's or a buyer's.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { CheckedRecords } from "./cards.js";
import { HistoryView } from "./history.js";
import { Outcome, submitted } from "./parts.js";
import type { Call } from "./protocol.js";
import { FolderField, useTrust } from "./settings.js";

const KINDS = {
  purchase: { name: "One purchase", label: "The payment’s transaction, or the record’s id or fingerprint" },
  seller: { name: "A seller’s history", label: "The seller’s web address, such as news.example" },
  payer: { name: "A buyer’s history", label: "The buyer’s wallet address" },
};

type Kind = keyof typeof KINDS;

export interface Search {
  kind: Kind;
  text: string;
  from?: string;
  until?: string;
  /** The history that this purchase was opened from. */
  parent?: Search;
}

/** A file's name stands for its record's id. No id or transaction has a dot, and a seller's host does. */
export function searchFor(typed: string): Search {
  const text = typed.replace(/(\.proof)?\.json$/, "");
  return { kind: text.includes(".") && !text.includes("_") ? "seller" : "purchase", text };
}

export function FindView({ search, onSearch }: { search?: Search; onSearch: (search?: Search) => void }): JSX.Element {
  const { folder } = useTrust().trust;
  const call = useMemo(() => search && callOf(search, folder), [search, folder]);
  if (!call || !folder) return <FindForm key={search} typed={search?.text} onSearch={onSearch} />;
  const open = (id: string): void => onSearch({ kind: "purchase", text: id, parent: search });
  return (
    <Outcome key={search} back={search?.parent ? "Back to the list" : "Search again"} onBack={() => onSearch(search?.parent)}>
      {"find" in call ? <CheckedRecords call={call} /> : <HistoryView call={call} party={search?.text ?? ""} onOpen={open} />}
    </Outcome>
  );
}

function callOf({ kind, text, from, until }: Search, folder: string): Call {
  return kind === "purchase" ? { find: { query: text, folder } } : { history: { [kind]: text, from, until, folder } };
}

function FindForm({ typed, onSearch }: { typed?: string; onSearch: (search: Search) => void }): JSX.Element {
  const { setFolder } = useTrust();
  const [kind, setKind] = useState<Kind>("purchase");
  const search = (event: SubmitEvent): void => {
    const field = submitted(event);
    setFolder(field("folder"));
    const period = { from: field("from") || undefined, until: field("until") || undefined };
    onSearch(kind === "purchase" ? searchFor(field("text")) : { kind, text: field("text"), ...period });
  };
  return (
    <form onSubmit={search}>
      <h2 class="lead">Find a purchase</h2>
      <p class="intro">Look through what the publisher has made public. Whatever is found is checked too.</p>
      <fieldset>
        <legend>Look for</legend>
        {Object.entries(KINDS).map(([value, { name }]) => (
          <label class="choice">
            <input type="radio" name="kind" checked={kind === value} onChange={() => setKind(value as Kind)} /> {name}
          </label>
        ))}
      </fieldset>
      <label>
        {KINDS[kind].label}
        <input name="text" required spellcheck={false} autocomplete="off" defaultValue={typed} />
      </label>
      {kind !== "purchase" && (
        <div class="pair">
          <label>
            First day (optional)
            <input type="date" name="from" />
          </label>
          <label>
            Last day (optional)
            <input type="date" name="until" />
          </label>
        </div>
      )}
      <FolderField />
      <button class="primary">Search</button>
    </form>
  );
}
