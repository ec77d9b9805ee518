"""`record` and `guard`, which take whichever client they are given. No HTTP library is imported until it is used."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from . import _mcp
from ._command import Place, config_of, flags
from ._guard import Decide, Guard
from ._journal import Journal
from ._junk import JunkTest
from ._recorder import Recorder
from ._results import Advice

Client = TypeVar("Client")

# What a recorder has wrapped has this attribute, so that a guard around it finds the recordings.
RECORDS_INTO = "_observation_roots"


class Recorded(NamedTuple):
    folder: Path | None = None
    url: str | None = None


def log(error: Exception) -> None:
    logging.getLogger("observation_roots").warning("%s", error)


def blocks_only_avoid(advice: Advice, _all: list[Advice]) -> bool:
    return advice["answer"] != "avoid"


def library_of(client: object) -> str:
    for library, signs in [
        ("httpx", ["handle_request", "handle_async_request"]),
        ("requests", ["init_poolmanager", "get_adapter"]),
        ("mcp", ["call_tool"]),
    ]:
        if any(hasattr(client, name) for name in signs):
            return library
    raise TypeError("expected a transport of httpx, a session or an adapter of requests, or an MCP client")


def record(
    client: Client,
    dir: Place,
    *,
    url: str | None = None,
    keep_bodies: bool = False,
    is_junk: JunkTest | None = None,
    on_error: Callable[[Exception], object] = log,
) -> Client:
    """Notes each paid call in `dir`, the job's input folder.

    It wraps a transport of httpx, sync or async, as in `x402AsyncTransport(client, record(transport, dir="input"))`.
    A session or an adapter of requests is changed and returned, and so is an MCP client, whose server's `url` is needed.

    `keep_bodies` also keeps each body, so that it can be disclosed. `is_junk` says that a success was of no use.
    `on_error` is told when a purchase cannot be recorded in full. The purchase goes on.
    """
    if inspect.iscoroutinefunction(is_junk):
        raise TypeError("expected `is_junk` to be a plain function")
    folder = Path(dir).expanduser().absolute()
    recorder = Recorder(Journal(folder, on_error), keep_bodies, is_junk)
    library = library_of(client)
    wrapped: Any = client
    if library == "httpx":
        from ._httpx import RecordingTransport

        wrapped = RecordingTransport(client, recorder)
    elif library == "requests":
        from ._requests import add_layer, recording

        add_layer(wrapped, partial(recording, recorder))
    else:
        _mcp.add_layer(client, _mcp.server_at(url), _mcp.Recording(recorder))
    setattr(wrapped, RECORDS_INTO, Recorded(folder, url))
    return cast(Client, wrapped)


def guard(
    client: Client,
    *,
    dir: Place | None = None,
    url: str | None = None,
    job: Place | None = None,
    deployment: Place | None = None,
    folder: Place | None = None,
    node: str | None = None,
    decide: Decide = blocks_only_avoid,
    refresh_seconds: float = 300,
    on_error: Callable[[Exception], object] = log,
) -> Client:
    """Asks the check before paying about each 402, and raises `PaymentBlockedError` before a payment is signed.

    It takes what `record` does, as in `guard(record(transport, dir="input"))`, and follows that recorder's `dir`. With
    `job`, the job's records and its publishers count too. `deployment`, `folder` and `node` name one more publisher.

    `decide` says whether to pay. It gets the worst advice on any way to pay, and then all. The default blocks `avoid`.
    """
    if inspect.iscoroutinefunction(decide):
        raise TypeError("expected `decide` to be a plain function; in an async client it runs in a thread, and may wait")
    recorded = getattr(client, RECORDS_INTO, Recorded())
    recordings = Path(dir).expanduser().absolute() if dir else recorded.folder
    if not (recordings or job or deployment):
        raise TypeError("the guard has no evidence; wrap the recorder, or give `dir`, `job` or `deployment`")
    if not refresh_seconds > 0:
        raise ValueError("expected `refresh_seconds` to be above 0")
    library = library_of(client)
    server = _mcp.server_at(url or recorded.url) if library == "mcp" else ""
    sources = flags(config=config_of(job), deployment=deployment, in_=folder, asks=bool(job or deployment))
    asking = Guard([*sources, *flags(recordings=recordings, refresh_ms=round(refresh_seconds * 1_000))], node, decide, on_error)
    wrapped: Any = client
    if library == "httpx":
        from ._httpx import GuardingTransport

        wrapped = GuardingTransport(client, asking)
    elif library == "requests":
        from ._requests import add_layer, guarding

        add_layer(wrapped, partial(guarding, asking))
    else:
        _mcp.add_layer(client, server, _mcp.Guarding(asking))
    return cast(Client, wrapped)
