// Reads JSON that a stranger has written.

export type Fields = Record<string, unknown>;

/** Anything else is no address, word or amount, and could make its line unreadable. */
export const PLAIN_VALUE = /^[ -~]{0,200}$/;

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function strings(value: unknown, names: string[], form: RegExp = PLAIN_VALUE): Record<string, string> {
  const fields = fieldsOf(value);
  const isGiven = (name: string): boolean => ["string", "number"].includes(typeof fields[name]) && form.test(String(fields[name]));
  return Object.fromEntries(names.filter(isGiven).map((name) => [name, String(fields[name])]));
}

/** The parser's own error would quote the text, which may be a payment. */
export function parse(text: string): Fields | undefined {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function decode(header: string): Fields | undefined {
  return parse(Buffer.from(header, "base64").toString());
}

/** In base64, nothing that a seller writes can make the line around it unreadable. */
export function encode(message: object): string {
  return Buffer.from(JSON.stringify(message)).toString("base64");
}
