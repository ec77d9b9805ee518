// Where the visitor is. Each place is an entry in the browser's history, and its address holds what was asked.

import { useEffect, useRef, useState } from "preact/hooks";
import { type Fields, type Proposal, arePrivate, fieldsIn, hashOf, isDamaged } from "./link.js";
import type { Call } from "./protocol.js";
import { type Trust, writtenSettings } from "./trust.js";

export interface Place {
  /** What the address holds, unless some of it is private. */
  fields: Fields;
  /** Files stay in memory, so that the browser's history stores no record. */
  given?: Call;
  /** Whether the visitor asked for this, and did not just follow a link. */
  isTyped: boolean;
  proposal?: Proposal;
  /** Places share this until the visitor trusts someone else, so going back past that undoes it. */
  settings: { trust: Trust };
  /** The place that the visitor came from. */
  before?: Place;
  /** What is in the box, and how far a list has been opened. */
  notes: { draft?: string; rows?: number; opened?: string; scroll?: number };
}

/** What the browser keeps of an entry over a reload. No link can set it. */
interface Kept {
  key: number;
  isTyped: boolean;
}

export interface Way {
  place: Place;
  /** Adds an entry to the history. */
  go(next: Partial<Place>): void;
  /** Changes the present entry. */
  amend(change: Partial<Place>): void;
  /** Goes where a link leads, as if it had been opened. */
  follow(fields: Fields): void;
}

function placeOfLink(fields: Fields, isTyped: boolean, settings: Place["settings"]): Place {
  const { record, proof, deployment, node } = fields;
  const { enclosed = [] } = Object.keys(fields).length === 0 ? writtenSettings() : {};
  const texts = [record, proof, ...enclosed].filter((text) => text !== undefined);
  const given = texts.length > 0 ? { check: { files: texts.map((source) => ({ name: "", source })) } } : undefined;
  const proposal = { deployment, node, in: isTyped || fields.in === settings.trust.folder ? undefined : fields.in };
  const asksForChange = !isDamaged(fields) && Object.values(proposal).some(Boolean);
  return { fields, given, isTyped, settings, proposal: asksForChange ? proposal : undefined, notes: {} };
}

export function useWay(builtIn: Trust): Way {
  const kept = (): Kept | null => history.state;
  const [place, setPlace] = useState(() => placeOfLink(fieldsIn(location.hash), kept()?.isTyped ?? false, { trust: builtIn }));
  const visited = useRef(new Map<unknown, Place>());
  const present = useRef(place);
  const enter = (next: Place, how: "pushState" | "replaceState"): void => {
    const key = (how === "replaceState" && kept()?.key) || Math.random();
    visited.current.set(key, next);
    // A link that has been opened is in the history already.
    const unchanged = how === "replaceState" ? location.hash : "";
    const hash = arePrivate(next.fields) ? unchanged : hashOf(next.fields);
    history[how]({ key, isTyped: next.isTyped } satisfies Kept, "", location.href.split("#")[0] + hash);
    present.current = next;
    setPlace(next);
  };
  useEffect(() => {
    history.scrollRestoration = "manual";
    enter(place, "replaceState");
    addEventListener("popstate", () => {
      const known = visited.current.get(kept()?.key);
      enter(known ?? placeOfLink(fieldsIn(location.hash), kept()?.isTyped ?? false, present.current.settings), "replaceState");
    });
  }, []);
  const go = (next: Partial<Place>): void => {
    const before = present.current;
    before.notes.scroll = scrollY;
    enter({ fields: {}, isTyped: true, settings: before.settings, before, notes: {}, ...next }, "pushState");
  };
  return {
    place,
    go,
    amend: (change) => enter({ ...present.current, ...change }, "replaceState"),
    follow: (fields) => go(placeOfLink(fields, false, present.current.settings)),
  };
}

/** The folder that a place reads. One that a link names counts only once the visitor has agreed. */
export function folderOf({ fields, proposal, settings }: Place): string {
  return (!proposal?.in && fields.in) || settings.trust.folder;
}
