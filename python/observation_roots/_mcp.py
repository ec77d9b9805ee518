"""The recorder and the guard around an MCP client's `call_tool`, whose `_meta` carries an x402 payment."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import quote, urlsplit

from ._fields import Fields, compact, encode, fields_of, list_of, parse
from ._guard import Guard
from ._journal import Attempt
from ._recorder import Recorder, bounded

PAYMENT = "x402/payment"
SETTLEMENT = "x402/payment-response"
# The SDK's codes for a connection that has closed, and for the client's own time limit.
CLOSED = -32000
TIMED_OUT = (408, -32001)


@dataclass
class ToolCall:
    url: str
    arguments: object
    payment: object
    attempt: Attempt | None = None


class Layer(Protocol):
    def before(self, call: ToolCall) -> None: ...
    def after(self, call: ToolCall, result: object) -> None: ...


def server_at(url: str | None) -> str:
    """A server on standard input has no address, and one that named itself could name another seller."""
    parts = urlsplit(url or "")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise TypeError("expected `url`, the MCP server's http or https address")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def add_layer(client: Any, server: str, layer: Layer) -> None:
    """It takes a session of MCP's SDK, or a client that has one dictionary of parameters, as x402's classes use."""
    inner: Callable[..., Any] = client.call_tool

    def call_of(name: Any = None, arguments: object = None, *_: object, meta: object = None, **more: Any) -> ToolCall:
        params = name if isinstance(name, dict) else more.get("params") or {"name": name, "arguments": arguments, "_meta": meta}
        url = f"{server}/tools/{quote(str(params.get('name')), safe='', errors='replace')}"
        return ToolCall(url, params.get("arguments") or {}, fields_of(params.get("_meta")).get(PAYMENT))

    def call_tool(*args: Any, **kwargs: Any) -> Any:
        call = call_of(*args, **kwargs)
        layer.before(call)
        with noting_failure(call, client):
            result = inner(*args, **kwargs)
        # A plain function may hand on the coroutine of another.
        if inspect.isawaitable(result):
            return finish(call, result)
        layer.after(call, result)
        return result

    async def call_tool_async(*args: Any, **kwargs: Any) -> Any:
        call = call_of(*args, **kwargs)
        await asyncio.to_thread(layer.before, call)
        return await finish(call, inner(*args, **kwargs))

    async def finish(call: ToolCall, coming: Awaitable[object]) -> object:
        with noting_failure(call, client):
            result = await coming
        await asyncio.to_thread(layer.after, call, result)
        return result

    client.call_tool = call_tool_async if inspect.iscoroutinefunction(inner) else call_tool


@contextmanager
def noting_failure(call: ToolCall, client: object) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        code = getattr(getattr(error, "error", None), "code", None)
        if call.attempt and isinstance(code, int) and code != CLOSED and code not in TIMED_OUT:
            call.attempt.note("x402-answer", tool={"code": code})
            call.attempt.note("x402-end", ending="complete")
        elif call.attempt:
            call.attempt.note("x402-end", ending="cut" if code == CLOSED and not has_left(client) else "abandoned")
        raise


def has_left(session: Any) -> bool:
    """The SDK gives one error whichever side closes, and cancels its tasks only if the buyer does."""
    with suppress(AttributeError):
        return bool(session._task_group.cancel_scope.cancel_called)
    return False


def on_the_wire(value: Any) -> Any:
    return value.model_dump(mode="json", by_alias=True, exclude_none=True) if hasattr(value, "model_dump") else value


def fields_of_result(result: Any) -> Fields:
    if hasattr(result, "model_dump") or isinstance(result, dict):
        return fields_of(on_the_wire(result))
    named = {name: getattr(result, name, None) for name in ("isError", "structuredContent", "_meta")}
    content = [on_the_wire(item) for item in list_of(getattr(result, "content", None))]
    return {**named, "isError": named["isError"] or getattr(result, "is_error", False), "content": content}


def terms_in(result: Fields) -> Fields | None:
    """The terms in a tool's result, if it asks for a payment."""
    if not result.get("isError"):
        return None
    texts = (str(fields_of(item).get("text")) for item in list_of(result.get("content")))
    # A server may put some words before the JSON.
    found = [fields_of(result.get("structuredContent")), *(parse(text[text.find("{") : text.rfind("}") + 1]) for text in texts)]
    return next((terms for terms in found if terms and isinstance(terms.get("accepts"), list)), None)


@dataclass
class Recording:
    recorder: Recorder

    def before(self, call: ToolCall) -> None:
        with self.recorder.journal.reporting():
            if call.payment is not None:
                sent = parse(call.payment) if isinstance(call.payment, str) else fields_of(on_the_wire(call.payment))
                payment = self.recorder.messages.payment_of(sent, call.url)
                call.attempt = self.recorder.begin(call.url, "POST", json_of(call.arguments), payment)

    def after(self, call: ToolCall, result: object) -> None:
        with self.recorder.journal.reporting():
            fields = fields_of_result(result)
            self.recorder.messages.remember(call.url, terms_in(fields))
            if call.attempt:
                self.note_result(call.attempt, call.url, fields)

    def note_result(self, attempt: Attempt, url: str, result: Fields) -> None:
        """Its body is the JSON of the result's content, and is empty if there is none."""
        is_error = bool(result.get("isError"))
        stated = fields_of(result.get("_meta")).get(SETTLEMENT)
        attempt.note(
            "x402-answer",
            tool={"isError": is_error, "asksForPayment": terms_in(result) is not None},
            contentType="application/json",
            settlement=None if stated is None else bounded(encode(fields_of(on_the_wire(stated)))),
        )
        content = {name: result[name] for name in ("content", "structuredContent") if result.get(name) is not None}
        digest = self.recorder.new_digest()
        digest.add(compact(content).encode() if content.get("content") or "structuredContent" in content else b"")
        judgement = {} if is_error else self.recorder.judgement(url, 200, {}, digest)
        attempt.note("x402-end", ending="complete", **judgement, **digest.finish(is_worth_keeping=True))


def json_of(arguments: object) -> bytes | None:
    try:
        return compact(arguments).encode()
    except (TypeError, ValueError):
        return None


@dataclass
class Guarding:
    guard: Guard

    def before(self, call: ToolCall) -> None:
        pass

    def after(self, call: ToolCall, result: object) -> None:
        terms = terms_in(fields_of_result(result)) if call.payment is None else None
        if terms:
            self.guard.ask(call.url, terms["accepts"])
