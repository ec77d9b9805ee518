"""One HTTP request and its answer, whichever library makes it."""

from __future__ import annotations

import errno
import re
import socket
import time
from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple
from urllib.parse import urljoin

from ._digest import BodyDigest
from ._fields import decode, parse
from ._journal import Attempt
from ._messages import Payment, payment_header_of, settlement_of
from ._mpp import credential_of
from ._recorder import Recorder, bounded

# A seller may close a connection that the buyer has left unread for this many seconds.
MAX_PAUSE = 1.0
MAX_TERMS_BYTES = 1_000_000
MAX_CAUSE_DEPTH = 8
UNSEEN_PAYMENT = (
    "an answer has a settlement, but no payment passed the recorder; "
    "put it inside the client, as in x402AsyncTransport(client, record(transport, dir=...))"
)


class Redirect(NamedTuple):
    """A paid call that was sent on. The client follows that with a request of its own, in the same thread or task."""

    location: str
    attempt: Attempt
    payment: Payment
    settlement: str | None


last_redirect: ContextVar[Redirect | None] = ContextVar("last_redirect", default=None)


class Exchange:
    def __init__(self, recorder: Recorder, url: str, headers: Mapping[str, str]) -> None:
        self.recorder = recorder
        self.closings = recorder.closings
        self.url = url = without_login(url)
        self.payment: Payment | None = None
        self.attempt: Attempt | None = None
        self.has_payment_header = False
        with recorder.journal.reporting():
            self.has_payment_header = payment_header_of(headers) is not None or credential_of(headers) is not None
            self.payment = recorder.messages.payment_in(headers, url)
        self.redirect = last_redirect.get()
        last_redirect.set(None)
        # Some clients send the same payment on to the new place.
        if self.redirect and self.redirect.location == url.partition("#")[0] and self.payment in (None, self.redirect.payment):
            self.attempt, self.payment = self.redirect.attempt, self.redirect.payment
        else:
            self.redirect = None

    @property
    def has_to_begin(self) -> bool:
        return self.payment is not None and self.attempt is None

    @property
    def was_closed_by_buyer(self) -> bool:
        return self.recorder.closings != self.closings

    def begin(self, method: str, body: bytes | None) -> None:
        """It waits for the disk."""
        with self.recorder.journal.reporting():
            if self.payment:
                self.attempt = self.recorder.begin(self.url, method, body, self.payment)

    def fail(self, error: BaseException, *, is_cut: bool) -> None:
        if self.attempt:
            ending = "cut" if is_cut and not self.was_closed_by_buyer else "abandoned"
            self.attempt.note("x402-end", ending=ending, cause=cause_of(error))

    def answer(self, status: int, headers: Mapping[str, str]) -> Body | None:
        """Gives what is to be told of the body, if anything is."""
        with self.recorder.journal.reporting():
            return self.note_answer(status, headers)
        return None

    def note_answer(self, status: int, headers: Mapping[str, str]) -> Body | None:
        settlement = bounded(settlement_of(headers)) or (self.redirect.settlement if self.redirect else None)
        if status == 402:
            # Some clients read only the body, and others prefer the header, whatever its version.
            terms = decode(headers.get("payment-required", ""))
            self.recorder.messages.remember(self.url, terms if terms and terms.get("x402Version") == 1 else None)
        if not (self.attempt and self.payment):
            if settlement is not None and not self.has_payment_header:
                self.recorder.journal.report(UNSEEN_PAYMENT)
            return Body(self, status, headers) if status == 402 else None
        content_type = headers.get("content-type", "")[:1_000] or None
        self.attempt.note(
            "x402-answer", status=status, contentType=content_type, redirected=bool(self.redirect), settlement=settlement
        )
        if status in (301, 302, 303, 307, 308) and "location" in headers:
            location = without_login(urljoin(self.url, headers["location"])).partition("#")[0]
            last_redirect.set(Redirect(location, self.attempt, self.payment, settlement))
            return None
        return Body(self, status, headers)


class Body:
    """It is told of the body as the caller reads that, after any `Content-Encoding` is undone."""

    def __init__(self, exchange: Exchange, status: int, headers: Mapping[str, str]) -> None:
        self.exchange, self.status, self.headers = exchange, status, headers
        self.digest: BodyDigest | None = exchange.recorder.new_digest() if exchange.attempt else None
        self.terms = bytearray()
        self.has_ended = False
        self.is_reading = False
        self.since = time.monotonic()
        self.longest_pause = 0.0

    def ask(self) -> None:
        """The caller asks for the next chunk."""
        self.longest_pause = max(self.longest_pause, time.monotonic() - self.since)
        self.is_reading, self.since = True, time.monotonic()

    def add(self, chunk: bytes) -> None:
        self.is_reading, self.since = False, time.monotonic()
        if self.digest and not self.has_ended:
            self.digest.add(chunk)
        if self.status == 402 and len(self.terms) < MAX_TERMS_BYTES:
            self.terms += chunk

    def complete(self) -> None:
        self.end("complete")

    def fail(self, error: BaseException, *, is_cut: bool) -> None:
        if is_cut and self.longest_pause < MAX_PAUSE and not self.exchange.was_closed_by_buyer:
            self.end("cut", cause=cause_of(error))
        else:
            self.give_up(cause_of(error))

    def give_up(self, cause: str | None = None) -> None:
        payment = self.exchange.payment
        has_waited_it_out = payment and self.is_reading and time.monotonic() - self.since >= payment.time_limit
        is_overdue = has_waited_it_out and self.digest and self.digest.bytes == 0
        self.end("overdue" if is_overdue else "abandoned", wasWaiting=self.is_reading, cause=cause)

    def end(self, ending: str, **facts: object) -> None:
        if self.has_ended:
            return
        self.has_ended = True
        exchange, recorder = self.exchange, self.exchange.recorder
        with recorder.journal.reporting():
            if exchange.attempt and self.digest:
                if ending == "complete":
                    facts |= recorder.judgement(exchange.url, self.status, self.headers, self.digest)
                facts |= self.digest.finish(is_worth_keeping=ending != "abandoned")
                exchange.attempt.note("x402-end", ending=ending, **facts)
            # A seller who refuses a payment sends new terms, which the next payment may answer.
            recorder.messages.remember(exchange.url, parse(bytes(self.terms)))


def without_login(url: str) -> str:
    return re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url)


def cause_of(error: BaseException | None) -> str | None:
    """The system's code for an error or one of its causes, such as `ECONNRESET`."""
    for _ in range(MAX_CAUSE_DEPTH):
        if isinstance(error, socket.gaierror):
            return "EAI_AGAIN" if error.errno == socket.EAI_AGAIN else "ENOTFOUND"
        if isinstance(error, OSError) and type(error).__module__ == "builtins" and error.errno:
            return errno.errorcode.get(error.errno)
        # A host with several addresses fails with one error for each.
        error = error and (getattr(error, "exceptions", [None])[0] or error.__cause__ or error.__context__)
    return None
