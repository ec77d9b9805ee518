// The way from a record to the chain, drawn as a line that other records join.

import type { ComponentChildren, JSX } from "preact";
import { Mark, Outside } from "./parts.js";
import type { Card, CheckName } from "./protocol.js";
import { OUTCOMES, type Tone, counted, longDate, shortened } from "./words.js";

export function PathDrawing({ card }: { card: Card }): JSX.Element | null {
  const { path, claim } = card;
  if (!path || !claim) return null;
  const toneOf = (name: CheckName): Tone => OUTCOMES[card.checks.find((check) => check.name === name)?.outcome ?? "skipped"].tone;
  const explorer = (label: string, text: string): JSX.Element | undefined => {
    const link = card.links.find((link) => link.label === label);
    return link && <Outside href={link.url}>{text}</Outside>;
  };
  const climb = toneOf("merkle");
  const chain = toneOf("program");
  return (
    <section>
      <h3>The path to Solana</h3>
      <p class="quiet">
        A day’s fingerprints are combined in pairs until one is left, the root. Any change on the way gives another root.
      </p>
      <ol class="path">
        <Stop line={climb} symbol={<span class="leaf" />} name={card.story ? "This record" : "This document"} value={claim.digest} />
        {path.steps.map(({ hash, records }) => (
          <li class={`join ${climb}`}>
            <svg viewBox="0 0 44 28" aria-hidden="true">
              <path d="M36 14C18 14 2 12 1 28" />
              <circle cx="38" cy="14" r={2.5 + Math.min(Math.log2(records), 6) / 2} />
            </svg>
            joined with {counted(records, "other")} <code title={hash}>{shortened(hash)}</code>
          </li>
        ))}
        <Stop line={chain} symbol={<Mark tone={climb} />} name={`The root of ${longDate(path.day)}`} value={path.root}>
          It covers {counted(path.count, card.story ? "record" : "document")}. {explorer("memo", "See the memo")}
        </Stop>
        <Stop symbol={<Mark tone={chain} />} name="The day’s account on Solana" value={path.account}>
          It can be written only once. {explorer("account", "See the account")}
        </Stop>
      </ol>
    </section>
  );
}

interface StopProps {
  /** How the way on from here was found to be. */
  line?: Tone;
  symbol: JSX.Element;
  name: string;
  value: string;
  children?: ComponentChildren;
}

function Stop({ line, symbol, name, value, children }: StopProps): JSX.Element {
  return (
    <li class={`stop ${line ?? "end"}`}>
      <span class="symbol">{symbol}</span>
      <strong>{name}</strong>
      <code>{value}</code>
      {children && <span class="quiet">{children}</span>}
    </li>
  );
}
