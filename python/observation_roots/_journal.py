"""The recording on disk: a file of events for each process and UTC day.

Each event is one write to a file that is opened for appending, so no thread and no fork shares a lock or a buffer.
"""

from __future__ import annotations

import math
import os
import secrets
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path

from ._fields import Fields, compact


def new_writer() -> None:
    """Containers share process ids, and may share a folder."""
    global writer
    writer = f"{os.getpid()}-{secrets.token_hex(4)}"


writer = ""
new_writer()
os.register_at_fork(after_in_child=new_writer)


class Journal:
    def __init__(self, folder: Path, on_error: Callable[[Exception], object]) -> None:
        self.folder = folder
        self.on_error = on_error
        self.synced_file: Path | None = None
        self.may_end_in_half_a_line = False

    def report(self, cause: object) -> None:
        # A callback that raises must not break the purchase either.
        with suppress(Exception):
            self.on_error(RuntimeError(f"a purchase could not be recorded in full: {cause}"))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Whatever goes wrong inside is reported, and the purchase goes on."""
        try:
            yield
        except Exception as error:
            self.report(error)

    def append(self, file: Path, lines: str, *, is_synced: bool) -> bool:
        data = ("\n" * self.may_end_in_half_a_line + lines).encode()
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with open(file, "ab", buffering=0, opener=open_private) as opened:
                if opened.write(data) < len(data):
                    raise OSError("the disk is full")
                if is_synced:
                    with self.reporting():
                        self.sync(file, opened.fileno())
        except OSError as error:
            # Two days' files can be in use at once, so from here on every write starts a line of its own.
            self.may_end_in_half_a_line = True
            self.report(error)
            return False
        return True

    def sync(self, file: Path, descriptor: int) -> None:
        os.fsync(descriptor)
        if file != self.synced_file:
            folder = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
            self.synced_file = file


class Attempt:
    """One payment that is about to leave. Once this is made it is on the disk itself, or has been reported."""

    def __init__(self, journal: Journal, facts: Fields, time_limit: float) -> None:
        self.journal = journal
        self.id = str(uuid.uuid4())
        self.writer = writer
        start = now()
        # Later events go to this file too, even past midnight.
        self.file = journal.folder / f"{start[:10]}-{writer}.jsonl"
        self.unwritten = ""
        self.write("x402-attempt", start, {"version": 1, **facts})
        self.overdue = threading.Timer(time_limit, self.note, ["x402-overdue"])
        self.overdue.daemon = True
        if time_limit < math.inf:
            with journal.reporting():
                self.overdue.start()

    def note(self, kind: str, **facts: object) -> None:
        self.overdue.cancel()
        # A child that has inherited the response must not speak for its parent's call.
        if self.writer == writer:
            self.write(kind, now(), facts)

    def write(self, kind: str, moment: str, facts: Fields) -> None:
        lines = self.unwritten + compact({"type": kind, "id": self.id, "time": moment, **facts}) + "\n"
        is_written = self.journal.append(self.file, lines, is_synced=kind == "x402-attempt")
        self.unwritten = "" if is_written else lines


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def now() -> str:
    return datetime.fromtimestamp(time.time(), timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
