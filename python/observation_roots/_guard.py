"""Asks the check before paying about each 402. The evidence is in a process of the command, which keeps it fresh."""

from __future__ import annotations

import json
import os
import subprocess
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress

from ._command import command, environment
from ._fields import Fields, compact, decode, list_of, parse
from ._messages import entries_in, payment_header_of
from ._mpp import challenges_in
from ._results import Advice

Decide = Callable[[Advice, list[Advice]], object]


class PaymentBlockedError(Exception):
    """The payment was stopped before it was signed. The message has the reasons, and `advice` the records behind them."""

    def __init__(self, advice: Advice) -> None:
        super().__init__(advice)
        self.advice = advice

    def __str__(self) -> str:
        reasons = "; ".join(reason["detail"] for reason in self.advice["reasons"])
        return (
            f"the guard has stopped a payment to {self.advice['seller']}, since the check says {self.advice['answer']}: {reasons}"
        )


class Guard:
    def __init__(self, arguments: list[str], node: str | None, decide: Decide, on_error: Callable[[Exception], object]) -> None:
        self.arguments = [command(), "guard", *arguments]
        self.environment = environment(node)
        self.decide, self.on_error = decide, on_error
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        every_guard.add(self)
        with suppress(OSError):
            self.start()

    def ask(self, url: str, accepts: list[Fields]) -> None:
        """Raises if these terms are not to be paid."""
        try:
            answer = self.exchange({"url": url.partition("?")[0], "accepts": entries_in(accepts)})
        except (OSError, ValueError, RecursionError) as error:
            answer = {"advice": [], "problems": [f"the command gave no answer: {error}"]}
        for problem in answer["problems"]:
            with suppress(Exception):
                self.on_error(RuntimeError(f"the guard lacks some evidence: {problem}"))
        advice: list[Advice] = answer["advice"]
        if advice and not self.decide(advice[0], advice):
            raise PaymentBlockedError(advice[0])

    def exchange(self, question: Fields) -> Fields:
        with self.lock:
            process = self.process if self.process and self.process.poll() is None else self.start()
            try:
                assert process.stdin and process.stdout
                process.stdin.write(f"{compact(question)}\n".encode())
                process.stdin.flush()
                answer: Fields = json.loads(process.stdout.readline())
            except BaseException:
                # Its answer could otherwise be taken for that of the next question.
                stop(process, os.getpid())
                raise
            return answer

    def start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, it outlives a Ctrl-C that the buyer handles.
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            self.arguments, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=self.environment, start_new_session=True
        )
        weakref.finalize(self, stop, self.process, os.getpid())
        return self.process


def stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        process.kill()
        with suppress(OSError), process:
            pass


def forget_processes() -> None:
    """A forked child must not read its parent's answers, or wait for a lock that another thread held."""
    for guard in every_guard:
        guard.lock, guard.process = threading.Lock(), None


every_guard: weakref.WeakSet[Guard] = weakref.WeakSet()
os.register_at_fork(after_in_child=forget_processes)


def asks_for_payment(status: int, request_headers: Mapping[str, str]) -> bool:
    """A 402 that answers an x402 payment is a refusal, for which the client signs nothing more."""
    return status == 402 and payment_header_of(request_headers) is None


def needs_body(headers: Mapping[str, str]) -> bool:
    return "payment-required" not in headers and not challenges_in(headers.get("www-authenticate", ""))


def accepts_of(headers: Mapping[str, str], body: bytes) -> list[Fields]:
    """One 402 may offer both protocols."""
    terms = decode(headers["payment-required"]) if "payment-required" in headers else parse(body)
    return list_of((terms or {}).get("accepts")) + challenges_in(headers.get("www-authenticate", ""))
