"""What the command prints with `--json`. Later releases may add fields and words."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

Answer = Literal["pay", "avoid", "unknown"]
Verdict = Literal["DELIVERED", "NOT_DELIVERED", "MISMATCH", "UNCLEAR"]
Status = Literal["verified", "consistent", "pending", "unknown", "retracted", "conflict", "invalid"]


class CommandError(Exception):
    """A call came to no result, as when its input is not a record at all."""


class Cited(TypedDict):
    publisher: str
    id: str | None
    time: str
    verdict: Verdict
    paid: str
    transaction: str


class Reason(TypedDict):
    code: str
    detail: str
    records: list[Cited]


class Range(TypedDict):
    low: float
    high: float
    worst: Answer
    best: Answer


class Share(TypedDict):
    publisher: str
    isOwn: bool
    delivered: int
    failed: int
    notCounted: int
    withheld: int
    problems: list[str]


class Advice(TypedDict):
    """Whether to pay a seller, and why."""

    answer: Answer
    seller: str
    offer: dict[str, str | None]
    reasons: list[Reason]
    delivered: int
    failed: int
    withheld: int
    range: Range
    publishers: list[Share]
    records: list[Cited]


class Check(TypedDict):
    name: str
    outcome: Literal["passed", "failed", "unknown", "pending", "skipped"]
    detail: str


class Claim(TypedDict):
    id: str
    digest: str
    verdict: Verdict | None
    resourceUrl: str | None
    payment: dict[str, Any] | None


class Verification(TypedDict):
    """Whether a record is genuine. Whether its seller delivered is the `verdict` of its `claim`."""

    status: Status
    claim: Claim | None
    checks: list[Check]
    disclosed: dict[str, Any] | None
    retraction: dict[str, Any] | None
    trusted: dict[str, str]
