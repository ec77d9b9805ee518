// Makes a Solana transaction unspendable. Bytes of any other shape may have a signature anywhere.

const NETWORK = /^solana(:.+|-devnet|-testnet)?$/;
const SIGNATURE_BYTES = 64;
const KEY_BYTES = 32;
const VERSION_0 = 0x80;

export function isSolana(network: string): boolean {
  return NETWORK.test(network);
}

/** Gives `undefined` unless it is a legacy or version 0 transaction that is useless without its signatures. */
export function withoutSignatures(transaction: unknown): string | undefined {
  if (typeof transaction !== "string") return undefined;
  const bytes = Buffer.from(transaction, "base64");
  const signers = bytes[0] ?? 0;
  // A newer format has its signatures elsewhere, and marks itself with the high bit.
  if (signers >= 0x80) return undefined;
  const end = 1 + signers * SIGNATURE_BYTES;
  // If nobody has signed here, the buyer's consent is inside an instruction, as a smart wallet's may be.
  const isSigned = bytes.subarray(1, end).some((byte) => byte !== 0);
  return isSigned && isMessage(bytes.subarray(end), signers) ? bytes.fill(0, 1, end).toString("base64") : undefined;
}

/** Whether the bytes are one message that needs this many signers, and nothing more. */
function isMessage(bytes: Buffer, signers: number): boolean {
  const hasLookups = bytes[0] === VERSION_0;
  let at = hasLookups ? 1 : 0;
  const skip = (count: number): void => void (at += count);
  // A length has seven bits in each byte, and no transaction needs more than two of those.
  const length = (): number => {
    const low = bytes[at++] ?? 0;
    return low < 0x80 ? low : low - 0x80 + 0x80 * (bytes[at++] ?? 0);
  };
  // An instruction and a table of addresses are each a head and two lists of bytes.
  const skipEntries = (headBytes: number): void => {
    for (let left = length(); left > 0; left--) {
      skip(headBytes);
      skip(length());
      skip(length());
    }
  };
  if (bytes[at] !== signers) return false;
  // The header, the accounts and the blockhash come before the instructions.
  skip(3);
  skip(length() * KEY_BYTES + KEY_BYTES);
  skipEntries(1);
  if (hasLookups) skipEntries(KEY_BYTES);
  return at === bytes.length;
}
