"""Asks the `observation-roots` command."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cache
from importlib.metadata import files
from pathlib import Path
from types import UnionType
from typing import Any, cast

from ._results import Advice, CommandError, Verification

Place = str | os.PathLike[str]


@cache
def command() -> str:
    """The one that came with this package, whatever else is on the PATH."""
    for file in files("observation-roots") or []:
        if file.name == "observation-roots":
            return str(file.locate())
    raise CommandError("the command is missing from this installation; install the wheel again")


def flags(**given: object) -> list[str]:
    """With `=`, no value can be taken for a flag."""
    named = {name.rstrip("_").replace("_", "-"): value for name, value in given.items()}
    return [
        f"--{name}" if value is True else f"--{name}={os.fspath(value) if isinstance(value, os.PathLike) else value}"
        for name, value in named.items()
        if value is not None and value is not False
    ]


def require(expected: str, kind: type | UnionType, **given: object) -> None:
    """Anything can be made a flag, and would then get an answer about something else."""
    for name, value in given.items():
        if not isinstance(value, kind):
            raise TypeError(f"`{name}` takes {expected}")


def environment(node: str | None) -> dict[str, str]:
    """A node's URL may hold a key, and other users can read a process's arguments."""
    return {**os.environ, **({"OBSERVATION_ROOTS_URL": node} if node else {})}


def config_of(job: Place | None) -> Path | None:
    if job is None:
        return None
    config = Path(job, "observation-roots.toml") if Path(job).is_dir() else Path(job)
    if not config.is_file():
        raise CommandError(f"`job` names no config: there is no {config}")
    return config.resolve()


def run(arguments: list[str], node: str | None, given: bytes = b"") -> dict[str, Any]:
    ran = subprocess.run([command(), "--json", *arguments], input=given, capture_output=True, env=environment(node), check=False)
    if not ran.stdout:
        raise CommandError(f"the command ended with {ran.returncode}, and gave no result")
    result: dict[str, Any] = json.loads(ran.stdout)
    if "error" in result:
        raise CommandError(result["error"])
    return result


def check(
    url: str,
    *,
    pay_to: str | None = None,
    amount: int | str | None = None,
    asset: str | None = None,
    network: str | None = None,
    job: Place | None = None,
    deployment: Place | None = None,
    folder: Place | None = None,
    node: str | None = None,
    cache: Place | None = None,
) -> Advice:
    """Says whether to pay the seller at `url`, which is never called.

    It rests on the purchases of `job`, which is a job's folder or config, on the publishers that it lists, and on the
    one that `deployment` and its public `folder` name. The defaults are those of the command.
    """
    require("text", str, url=url)
    require("text", str | None, pay_to=pay_to, asset=asset, network=network, node=node)
    offer = flags(pay_to=pay_to, amount=amount, asset=asset, network=network)
    sources = flags(config=config_of(job), deployment=deployment, in_=folder, cache=cache)
    # The query may hold a key, and does not count.
    return cast(Advice, run(["check", *offer, *sources, "--", url.partition("?")[0]], node))


def verify(
    record: bytes | str | os.PathLike[str],
    *,
    deployment: Place | None = None,
    node: str | None = None,
    payment_nodes: Mapping[str, str] | None = None,
    offline: bool = False,
    skip: tuple[str, ...] | list[str] = (),
    proof: Place | None = None,
    body: bytes | None = None,
) -> Verification:
    """Says whether a record, a disclosure, or a document with its `proof` is genuine.

    Give its text or bytes, or a `Path`. A string is never taken for a path or a URL. A `body` must be the response
    that was received. A node that is down is a result, and input that cannot be read raises `CommandError`.
    """
    require("a file's text or bytes, or a Path, and not parsed JSON", str | bytes | os.PathLike, record=record)
    require("a list of names", list | tuple, skip=skip)
    require("a dictionary with a node's URL for each chain", Mapping | None, payment_nodes=payment_nodes)
    options = flags(deployment=deployment, offline=offline, skip=",".join(skip) or None, proof=proof)
    options += [f"--payment-rpc={network}={url}" for network, url in (payment_nodes or {}).items()]
    with tempfile.NamedTemporaryFile() as response:
        response.write(body or b"")
        response.flush()
        options += flags(body=None if body is None else response.name)
        if isinstance(record, os.PathLike):
            if Path(record).is_dir():
                raise CommandError(f"{os.fspath(record)} is a folder, and one record is verified at a time")
            printed = run(["verify", *options, "--", os.path.abspath(record)], node)
        else:
            printed = run(["verify", *options, "-"], node, record.encode() if isinstance(record, str) else record)
    result = printed["results"][0]
    if "error" in result:
        raise CommandError(result["error"])
    return cast(Verification, {**result, "trusted": printed["trusted"]})
