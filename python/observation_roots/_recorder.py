"""Notes what happens to each paid call. It judges nothing: the job reads these events, and decides."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field

from ._digest import BodyDigest
from ._fields import Fields
from ._journal import Attempt, Journal
from ._junk import Delivery, JunkTest
from ._messages import Messages, Payment

MAX_REQUEST_BODY_BYTES = 100_000
MAX_SETTLEMENT_LENGTH = 100_000


@dataclass
class Recorder:
    journal: Journal
    keeps_bodies: bool
    is_junk: JunkTest | None
    messages: Messages = field(init=False)
    # How often the buyer has closed the client, which breaks its calls as a seller's cut would.
    closings: int = 0

    def __post_init__(self) -> None:
        self.messages = Messages(self.journal.report)

    def begin(self, url: str, method: str, body: bytes | None, payment: Payment) -> Attempt:
        """It waits for the disk. A `body` of `None` is one that could not be seen."""
        facts = {"url": url, "method": method, **described(body), "x402": payment.x402}
        return Attempt(self.journal, facts, payment.time_limit)

    def new_digest(self) -> BodyDigest:
        return BodyDigest(self.journal, keeps_copy=self.keeps_bodies, keeps_start=self.is_junk is not None)

    def judgement(self, url: str, status: int, headers: Mapping[str, str], digest: BodyDigest) -> Fields:
        """A test that raises accuses nobody."""
        if self.is_junk is None or not 200 <= status < 300:
            return {}
        delivery = Delivery(url, status, headers, digest.start.decode(errors="replace"), len(digest.start) == digest.bytes)
        try:
            result = self.is_junk(delivery)
            if inspect.iscoroutine(result):
                result.close()
                raise TypeError
            return {"junk": True} if result else {}
        except Exception as error:
            # Its message may quote the body.
            self.journal.report(f"is_junk raised {type(error).__name__}, or is async")
            return {}


def described(body: bytes | None) -> Fields:
    try:
        if body is not None and len(body) <= MAX_REQUEST_BODY_BYTES:
            return {"requestBody": body.decode()} if body else {}
    except UnicodeDecodeError:
        pass
    return {"lacksRequestBody": True}


def bounded(settlement: str | None) -> str | None:
    """A huge one would make its line unreadable, and the job finds the payment without it."""
    return settlement if len(settlement or "") <= MAX_SETTLEMENT_LENGTH else None
