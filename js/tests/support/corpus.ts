// Genuine, altered and malformed copies of a record.

type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** The order of secp256k1. */
const ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

/** A copy for each single value that can be changed, and for each key that can be left out. */
function changed(value: Json): Json[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => changed(item).map((other) => value.with(at, other)));
  if (value === null) return ["x"];
  if (typeof value === "object") {
    return Object.entries(value).flatMap(([key, member]) => [
      Object.fromEntries(Object.entries(value).filter(([other]) => other !== key)),
      ...changed(member).map((other) => ({ ...value, [key]: other })),
    ]);
  }
  if (typeof value === "string") return [`${value.slice(0, -1)}${value.endsWith("1") ? 2 : 1}`];
  // A wasm `usize` has 32 bits, which must make no difference.
  return typeof value === "number" ? [value + 1, value + 2 ** 32] : [!value];
}

/** The two builds use different curve libraries, which must agree on every odd signature. */
function resigned(text: string): string[] {
  const signature: string = JSON.parse(text).signature.signature;
  const [r, s, v] = [signature.slice(2, 66), signature.slice(66, 130), parseInt(signature.slice(130), 16)];
  const word = (number: bigint): string => number.toString(16).padStart(64, "0");
  const forms: [string, string, number][] = [
    [r, s, v - 27],
    [r, s, 55 - v],
    [r, s, v + 2],
    [r, word(ORDER - BigInt(`0x${s}`)), 55 - v],
    [word(0n), s, v],
    [r, word(0n), v],
    [word(ORDER), s, v],
    [word(5n), s, v],
  ];
  return forms.map(([r, s, v]) => text.replace(signature, `0x${r}${s}${v.toString(16).padStart(2, "0")}`));
}

function damaged(bytes: Buffer): Buffer[] {
  let state = 402;
  const below = (limit: number): number => (state = (state * 48_271) % 2_147_483_647) % limit;
  return Array.from({ length: 150 }, () => Buffer.from(bytes.with(below(bytes.length), below(256))));
}

export function corpusOf(text: string): Buffer[] {
  const texts = [
    text,
    `\ufeff${text}`,
    text.replaceAll("\n", "\r\n"),
    JSON.stringify(JSON.parse(text)),
    text.replace('"version": 0', '"version": 0.0e3'),
    text.replace('"version": 0', '"version": 0, "version": 0'),
    text.replace(/"issuedAt": \d+/, '"issuedAt": 9007199254740993'),
    text.replace('"reason": "', '"reason": "\\ud800'),
    text.slice(0, 700),
    text + text,
    text.padEnd(1_000_001),
    "",
    "null",
    "<!doctype html>",
    "[".repeat(100_000),
    ...resigned(text),
    ...changed(JSON.parse(text)).map((value) => JSON.stringify(value)),
  ];
  return [...texts.map((text) => Buffer.from(text)), Buffer.from(`\ufeff${text}`, "utf16le"), ...damaged(Buffer.from(text))];
}
