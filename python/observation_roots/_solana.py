"""Makes a Solana transaction unspendable. Bytes of any other shape may have a signature anywhere."""

from __future__ import annotations

import base64
import re

from ._fields import unbase64

NETWORK = re.compile(r"solana(:.+|-devnet|-testnet)?")
SIGNATURE_BYTES = 64
KEY_BYTES = 32
VERSION_0 = 0x80


def without_signatures(transaction: object) -> str | None:
    """Gives `None` unless it is a legacy or version 0 transaction that is useless without its signatures."""
    wire = unbase64(transaction) if isinstance(transaction, str) else b""
    # A newer format has its signatures elsewhere, and marks itself with the high bit.
    if not wire or wire[0] >= 0x80:
        return None
    end = 1 + wire[0] * SIGNATURE_BYTES
    # If nobody has signed here, the buyer's consent is inside an instruction, as a smart wallet's may be.
    if not any(wire[1:end]) or not is_message(wire[end:], signers=wire[0]):
        return None
    return base64.b64encode(wire[:1] + bytes(end - 1) + wire[end:]).decode()


def is_message(message: bytes, signers: int) -> bool:
    """Whether the bytes are one message that needs this many signers, and nothing more."""
    at = 0

    def skip(count: int) -> None:
        nonlocal at
        at += count

    def byte() -> int:
        skip(1)
        return message[at - 1]

    def length() -> int:
        # A length has seven bits in each byte, and no transaction needs more than two of those.
        low = byte()
        return low if low < 0x80 else low - 0x80 + 0x80 * byte()

    def skip_entries(head_bytes: int) -> None:
        # An instruction and a table of addresses are each a head and two lists of bytes.
        for _ in range(length()):
            skip(head_bytes)
            skip(length())
            skip(length())

    try:
        has_lookups = message[0] == VERSION_0
        skip(has_lookups)
        if byte() != signers:
            return False
        # The rest of the header, the accounts and the blockhash come before the instructions.
        skip(2)
        skip(length() * KEY_BYTES + KEY_BYTES)
        skip_entries(1)
        if has_lookups:
            skip_entries(KEY_BYTES)
    except IndexError:
        return False
    return at == len(message)
