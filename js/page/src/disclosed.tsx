// The private parts of a purchase, which the core gives only once they all fit its record.

import type { JSX } from "preact";
import type { Card, ShownPart } from "./protocol.js";

const NAMES: Record<ShownPart["name"], string> = {
  url: "The address that was called",
  query: "The query that was sent",
  requestBody: "The body that was sent",
  response: "What came back",
  offer: "The seller’s offer",
  receipt: "The seller’s receipt",
};

export function Disclosed({ card }: { card: Card }): JSX.Element | null {
  const parts = card.disclosed?.filter(({ name, lines }) => lines.length > 0 || name === "response") ?? [];
  if (parts.length === 0) return null;
  const isVouchedFor = card.answer === "genuine" || card.answer === "genuine-in-part";
  return (
    <section class="disclosed">
      <h3>{isVouchedFor ? "What the buyer has disclosed" : "What this copy discloses"}</h3>
      <p class="quiet">Each part matches a fingerprint in the record, so it is as trustworthy as the record is.</p>
      {parts.map(({ name, lines }) => (
        <details open={name !== "offer" && name !== "receipt"}>
          <summary>{NAMES[name]}</summary>
          {lines.length > 0 ? <pre tabIndex={0}>{lines.join("\n")}</pre> : <p class="quiet">Nothing: it was empty.</p>}
        </details>
      ))}
    </section>
  );
}
