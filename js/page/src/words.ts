// The page's plain words for what the core has found.

import type { Answer, Cards, CheckName, Outcome, Verdict } from "./protocol.js";

/** Each has a colour and a shape in the style sheet. */
export type Tone = "good" | "bad" | "wary" | "open" | "waiting" | "note";

export interface Wording {
  tone: Tone;
  headline: string;
  meaning: string;
}

export function wordsOf(answer: Answer, publisher: string, isDocument: boolean): Wording {
  const thing = isDocument ? "document" : "record";
  const origin = isDocument ? `${publisher} anchored it` : `${publisher} signed it`;
  const all: Record<Answer, [Tone, string, string]> = {
    genuine: ["good", `This ${thing} is genuine`, `${origin}, and Solana shows that it has not changed since.`],
    "genuine-in-part": [
      "good",
      `This ${thing} is genuine, with some checks left open`,
      `${origin}, and the day’s account on Solana shows that it has not changed since. Many nodes forget old transactions, so another may settle the rest.`,
    ],
    "proof-alone": [
      "open",
      "This is only a proof, with no document",
      `${publisher} did anchor this fingerprint. To see whether your document is the one, choose it together with its proof.`,
    ],
    consistent: [
      "waiting",
      isDocument ? "It matches its proof, but is not confirmed yet" : "Signed and intact, but not confirmed yet",
      isDocument
        ? "Anyone can make such a proof. Only Solana can show that this document was anchored."
        : `${origin}. Only Solana can show that this is the version that was anchored, and that it has not been retracted.`,
    ],
    pending: [
      "waiting",
      "Not on Solana yet",
      "Nothing is wrong so far. A day is anchored after it has ended, so try again later.",
    ],
    altered: [
      "bad",
      `This ${thing} has been altered`,
      `It is not as it was ${isDocument ? "anchored" : "signed and anchored"}. Do not rely on anything that it says.`,
    ],
    invalid: [
      "bad",
      `This ${thing} is invalid`,
      "Something that it claims has been proven false. Do not rely on it.",
    ],
    retracted: [
      "wary",
      `This ${thing} has been retracted`,
      `${publisher} anchored it, and has since taken it back on Solana. Do not rely on what it says.`,
    ],
    "wrong-parts": [
      "bad",
      "What came with this record does not belong to it",
      "The request, the response or the seller’s papers are not the ones that were recorded. Do not rely on them.",
    ],
    "unchecked-parts": [
      "open",
      "What came with this record could not be checked",
      "The record has no fingerprint that it could be compared with. Check the record alone to see whether that is genuine.",
    ],
    "unknown-signer": [
      "wary",
      "The signer is not known",
      `${publisher} does not list the key that signed this. It may be another publisher’s record, or anyone may have made it up.`,
    ],
    "other-publisher": [
      "wary",
      "This is from another log",
      "It names another log or chain. To check it, trust the deployment file of its own publisher.",
    ],
    unchecked: [
      "open",
      `This ${thing} could not be checked`,
      "Solana could not be asked, or gave no clear answer. That is no evidence for it, and none against.",
    ],
  };
  const [tone, headline, meaning] = all[answer];
  return { tone, headline, meaning };
}

export const ABSENCES: Record<NonNullable<Cards["absence"]>, Wording> = {
  unlisted: { tone: "open", headline: "No such record was found", meaning: "That does not show that there was no such purchase." },
  withheld: {
    tone: "open",
    headline: "This record is not public",
    meaning: "The publisher counts it, and withholds it. If you have its file, as from a letter, drop that here: it shows whether the record is genuine, and whether it has been retracted. If not, ask the publisher for it.",
  },
  lost: { tone: "wary", headline: "A file is listed, and is not there", meaning: "The publisher’s host has lost or damaged a public file, which may be this record. Ask the publisher for it." },
  unreachable: { tone: "open", headline: "The search could not be made", meaning: "The publisher’s host did not answer. That says nothing about the purchase." },
  altered: { tone: "bad", headline: "Some of this folder is proven wrong", meaning: "It has no copy of this record that can be used. An audit says more." },
};

export const VERDICTS: Record<Verdict, { style: string; label: string; meaning: string }> = {
  DELIVERED: { style: "delivered", label: "Delivered", meaning: "The seller answered as promised" },
  NOT_DELIVERED: { style: "not-delivered", label: "Not delivered", meaning: "The seller gave no usable answer" },
  MISMATCH: { style: "mismatch", label: "Not as promised", meaning: "The answer was not what the seller had declared" },
  UNCLEAR: { style: "unclear", label: "Unclear", meaning: "The buyer or its request may have been at fault" },
};

export const QUESTIONS: Record<CheckName, string> = {
  schema: "Is it well formed?",
  key: "Does it name a signer that you trust?",
  signature: "Is it exactly what was signed?",
  verdict: "Does its verdict follow from its facts?",
  merkle: "Does it lead to its day’s one fingerprint, the root?",
  program: "Does Solana hold it under that root?",
  memo: "Did the publisher’s memo announce that root?",
  payment: "Did the money reach the seller?",
  tempo: "Does a second chain, Tempo, have the same root?",
  seller: "Is it right about what the seller signed?",
  retraction: "Does its publisher still stand by it?",
  disclosure: "Does what came with it belong to it?",
};

export const OUTCOMES: Record<Outcome, { tone: Tone; label: string }> = {
  passed: { tone: "good", label: "Yes" },
  failed: { tone: "bad", label: "No" },
  unknown: { tone: "open", label: "Can’t tell" },
  pending: { tone: "waiting", label: "Not yet" },
  skipped: { tone: "note", label: "Not run" },
};

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The two ends of an address or a hash. The whole is always shown somewhere near. */
export function shortened(text: string, longest = 22): string {
  return text.length <= longest ? text : `${text.slice(0, longest - 14)}…${text.slice(-6)}`;
}

export function longDate(day: string): string {
  return new Date(day).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" }).replaceAll(" ", "\u00a0");
}
