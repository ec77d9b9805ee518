// Where the visitor is. Each place is an entry in the browser's history, so that Back goes to the last.

import { useEffect, useRef, useState } from "preact/hooks";
import { type Given, given } from "./check.js";
import type { Search } from "./find.js";
import { type Proposal, readLink } from "./link.js";
import { hostOf, writtenSettings } from "./trust.js";

export interface Place {
  view: "check" | "find" | "audit";
  input?: Given;
  search?: Search;
  proposal?: Proposal;
}

function placeOfLink(folder: string): Place {
  const { sources, url, query, proposal, isBroken } = readLink(location.hash);
  if (isBroken) return { view: "check", input: { refusal: "This link is damaged: a web address in it cannot be read." } };
  if (sources.length === 0 && query) return { view: "find", search: { kind: "purchase", text: query }, proposal };
  const { enclosed } = writtenSettings();
  if (enclosed && sources.length === 0 && !url) return { view: "check", input: { call: { checkAll: enclosed } }, proposal };
  if (sources.length > 0 || !url) return { view: "check", input: given(sources), proposal };
  // A link alone must not make the browser call a stranger.
  return { view: "check", input: hostOf(url) === hostOf(folder) ? given([{ url }]) : { suggestion: url }, proposal };
}

/** `folder` is the one that the page came with. The function changes some of the place. */
export function usePlace(folder: string): [Place, (change: Partial<Place>) => void] {
  const [place, setPlace] = useState(() => placeOfLink(folder));
  // The history holds only a key, so that no record is stored in the browser.
  const visited = useRef(new Map<unknown, Place>());
  useEffect(() => {
    addEventListener("popstate", ({ state }) => setPlace(visited.current.get(state) ?? placeOfLink(folder)));
  }, []);
  const go = (change: Partial<Place>): void => {
    const key = Math.random();
    const next = { ...place, ...change };
    visited.current.set(key, next);
    // The link in the address was about the place that is being left.
    history.pushState(key, "", location.href.split("#")[0]);
    setPlace(next);
  };
  return [place, go];
}
