"""Hashes a body as it passes, and may keep it under that hash."""

from __future__ import annotations

import hashlib
import uuid
from pathlib import Path

from ._fields import Fields
from ._journal import Journal, open_private
from ._junk import MAX_BYTES


class BodyDigest:
    def __init__(self, journal: Journal, *, keeps_copy: bool, keeps_start: bool) -> None:
        self.journal = journal
        self.bytes = 0
        self.hash = hashlib.sha256()
        self.start = bytearray()
        self.room = MAX_BYTES if keeps_start else 0
        # The copy grows here until its hash is known.
        self.partial: Path | None = journal.folder / "bodies" / f".{uuid.uuid4()}.part" if keeps_copy else None

    def add(self, chunk: bytes) -> None:
        self.hash.update(chunk)
        self.bytes += len(chunk)
        self.start += chunk[: self.room - len(self.start)]
        # After one failure the copy has a gap, so it is given up.
        partial, self.partial = self.partial, None
        if partial:
            with self.journal.reporting():
                partial.parent.mkdir(0o700, exist_ok=True)
                with open(partial, "ab", opener=open_private) as copy:
                    copy.write(chunk)
                self.partial = partial

    def finish(self, *, is_worth_keeping: bool) -> Fields:
        # An empty body has no file yet.
        self.add(b"")
        digest = self.hash.hexdigest()
        with self.journal.reporting():
            if self.partial and is_worth_keeping:
                self.partial.replace(self.partial.with_name(digest))
            elif self.partial:
                self.partial.unlink()
        return {"bytes": self.bytes, "bodySha256": digest}
