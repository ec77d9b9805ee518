"""The recorder and the guard inside an adapter of requests.

x402's adapter is a subclass of `HTTPAdapter` and takes no inner one, so a class of ours goes between the two.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import exceptions

from ._exchange import Body, Exchange
from ._guard import Guard, accepts_of, asks_for_payment, needs_body
from ._recorder import Recorder

Send = Callable[[], requests.Response]
Layer = Callable[[requests.PreparedRequest, Send], requests.Response]


class Layered(HTTPAdapter):
    # The innermost comes first.
    layers: tuple[Layer, ...] = ()

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        send: Send = partial(super().send, request, *args, **kwargs)
        for layer in self.layers:
            send = partial(layer, request, send)
        return send()


def add_layer(target: requests.Session | HTTPAdapter, layer: Layer) -> None:
    adapters = target.adapters.values() if isinstance(target, requests.Session) else [target]
    for adapter in {id(adapter): adapter for adapter in adapters}.values():
        if not isinstance(adapter, HTTPAdapter):
            continue
        own = type(adapter)
        if not issubclass(own, Layered):
            adapter.__class__ = type(own.__name__, (Layered,) if own is HTTPAdapter else (own, Layered), {})
        assert isinstance(adapter, Layered)
        adapter.layers += (layer,)


def text_headers(request: requests.PreparedRequest) -> dict[str, str]:
    return {
        name.lower(): value.decode("latin-1") if isinstance(value, bytes) else value
        for name, value in dict[str, Any](request.headers).items()
    }


def recording(recorder: Recorder, request: requests.PreparedRequest, send: Send) -> requests.Response:
    exchange = Exchange(recorder, request.url or "", text_headers(request))
    if exchange.has_to_begin:
        body = request.body.encode(errors="replace") if isinstance(request.body, str) else request.body or b""
        exchange.begin(request.method or "GET", body if isinstance(body, bytes) else None)
    try:
        response = send()
    except BaseException as error:
        is_own = isinstance(error, (requests.Timeout, requests.exceptions.ProxyError))
        exchange.fail(error, is_cut=isinstance(error, requests.ConnectionError) and not is_own and not has_timed_out(error))
        raise
    if watcher := exchange.answer(response.status_code, response.headers):
        response.raw = WatchedRaw(response.raw, watcher)
    return response


def has_timed_out(error: BaseException) -> bool:
    """With retries, requests calls a read that timed out a broken connection."""
    return any(isinstance(getattr(cause, "reason", None), exceptions.ReadTimeoutError) for cause in error.args)


class WatchedRaw:
    """It stands for urllib3's response, and reads nothing ahead of the caller."""

    def __init__(self, inner: Any, body: Body) -> None:
        vars(self).update(_inner=inner, _body=body)

    def __getattr__(self, name: str) -> Any:
        # These pass the body by, so what is hashed would not be all of it.
        if name in ("close", "data", "read1", "readinto", "readline", "readlines", "read_chunked", "drain_conn", "json"):
            self._body.give_up()
        return getattr(self._inner, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._inner, name, value)

    def __iter__(self) -> Iterator[bytes]:
        self._body.give_up()
        yield from self._inner

    def stream(self, amt: int | None = 2**16, decode_content: bool | None = None) -> Iterator[bytes]:
        chunks = self._inner.stream(amt, decode_content)
        while chunk := self._take(partial(next, chunks, b""), decode_content):
            yield chunk
        self._body.complete()

    def read(self, amt: int | None = None, decode_content: bool | None = None, **more: Any) -> bytes:
        chunk = self._take(partial(self._inner.read, amt, decode_content, **more), decode_content)
        if amt is None or (amt != 0 and not chunk):
            self._body.complete()
        return chunk

    def _take(self, read: Callable[[], bytes], decode_content: bool | None) -> bytes:
        body: Body = self._body
        is_decoded = self._inner.decode_content if decode_content is None else decode_content
        if not is_decoded and "content-encoding" in body.headers:
            body.give_up()
        body.ask()
        try:
            chunk = read()
        except BaseException as error:
            if isinstance(error, exceptions.ProtocolError):
                # urllib3 holds back what came last before a cut. The connection is closed by now, so this waits for nothing.
                with suppress(Exception):
                    body.add(self._inner.read(None, decode_content))
            body.fail(error, is_cut=isinstance(error, (exceptions.ProtocolError, exceptions.SSLError, exceptions.DecodeError)))
            raise
        body.add(chunk)
        return chunk


def guarding(guard: Guard, request: requests.PreparedRequest, send: Send) -> requests.Response:
    response = send()
    try:
        if asks_for_payment(response.status_code, text_headers(request)):
            body = response.content if needs_body(response.headers) else b""
            guard.ask(request.url or "", accepts_of(response.headers, body))
    except BaseException:
        response.close()
        raise
    return response
