"""Reads JSON that a stranger has written."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable
from typing import Any

Fields = dict[str, Any]

# Anything else is no address, word or amount, and could make its line unreadable.
PLAIN_VALUE = re.compile(r"[ -~]{0,200}")
STRING_OR_BRACKET = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[][{}]')
MAX_DEPTH = 64


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object, names: Iterable[str], form: re.Pattern[str] = PLAIN_VALUE) -> dict[str, str]:
    found = ((name, fields_of(value).get(name)) for name in names)
    return {name: str(item) for name, item in found if type(item) in (str, int) and form.fullmatch(str(item))}


def parse(text: str | bytes) -> Fields | None:
    """The parser's own error would quote the text, which may be a payment."""
    try:
        return fields_of(json.loads(shallow(text if isinstance(text, str) else text.decode("utf-8-sig", "replace"))))
    except (ValueError, RecursionError):
        return None


def shallow(text: str) -> str:
    """Puts null for whatever is nested too deeply. Wallet libraries lift the recursion limit, so that would end the process."""
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return text
    kept, start, depth = [], 0, 0
    for token in STRING_OR_BRACKET.finditer(text):
        depth += token[0] in "[{"
        if depth == MAX_DEPTH + 1 and token[0] in "[{":
            kept += [text[start : token.start()], "null"]
        if depth > MAX_DEPTH:
            start = token.end()
        depth = max(0, depth - (token[0] in "]}"))
    return "".join(kept) + text[start:]


def unbase64(text: str) -> bytes:
    """Takes either alphabet, with or without its padding."""
    try:
        return base64.urlsafe_b64decode(text + "==")
    except ValueError:
        return b""


def decode(header: str) -> Fields | None:
    return parse(unbase64(header))


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def encode(message: object) -> str:
    """In base64, nothing that a seller writes can make the line around it unreadable."""
    return base64.b64encode(compact(message).encode()).decode()
