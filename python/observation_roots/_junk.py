"""What the buyer's own test of an answer is shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Delivery:
    url: str
    status: int
    headers: Mapping[str, str]
    body: str
    """The first megabyte of the body, as UTF-8 text."""
    is_whole: bool
    """Whether that is all of it."""


JunkTest = Callable[[Delivery], object]
