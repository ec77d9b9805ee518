"""The recorder and the guard as transports of httpx. Each is sync or async, as the one inside it is."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from anyio.to_thread import run_sync

from ._exchange import Body, Exchange
from ._guard import Guard, accepts_of, asks_for_payment, needs_body
from ._recorder import Recorder

# Any other error, such as a time limit or a proxy's, is the buyer's own doing.
CUTS = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.DecodingError)


class Wrapper(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def close(self) -> None:
        self.inner.close()

    async def aclose(self) -> None:
        await self.inner.aclose()


class RecordingTransport(Wrapper):
    def __init__(self, inner: Any, recorder: Recorder) -> None:
        super().__init__(inner)
        self.recorder = recorder

    def close(self) -> None:
        self.recorder.closings += 1
        super().close()

    async def aclose(self) -> None:
        self.recorder.closings += 1
        await super().aclose()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        exchange = Exchange(self.recorder, str(request.url), request.headers)
        if exchange.has_to_begin:
            exchange.begin(request.method, body_of(request))
        with noting_failure(exchange):
            response = self.inner.handle_request(request)
        return watched(response, exchange)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange = Exchange(self.recorder, str(request.url), request.headers)
        if exchange.has_to_begin:
            await run_sync(exchange.begin, request.method, body_of(request))
        with noting_failure(exchange):
            response = await self.inner.handle_async_request(request)
        return watched(response, exchange)


def body_of(request: httpx.Request) -> bytes | None:
    try:
        return request.content
    except httpx.RequestNotRead:
        return None


@contextmanager
def noting_failure(of: Exchange | Body) -> Iterator[None]:
    try:
        yield
    except GeneratorExit:
        raise
    except BaseException as error:
        of.fail(error, is_cut=isinstance(error, CUTS))
        raise


def watched(response: httpx.Response, exchange: Exchange) -> httpx.Response:
    body = exchange.answer(response.status_code, response.headers)
    if body and response.is_stream_consumed:
        body.add(response.content)
        body.complete()
    elif body:
        response.stream = WatchedStream(response, body)
    return response


class WatchedStream(httpx.SyncByteStream, httpx.AsyncByteStream):
    """Nothing is read ahead of the caller, so a body of any size takes no memory."""

    def __init__(self, response: httpx.Response, body: Body) -> None:
        self.inner: Any = response.stream
        self.body = body
        # A transport sees the body as it was sent, and a record has the hash of what the caller gets.
        self.decoder = httpx.Response(200, headers=response.headers, stream=self)._get_content_decoder()

    def __iter__(self) -> Iterator[bytes]:
        with self.reading():
            for chunk in self.inner:
                self.add(chunk)
                yield chunk
                self.body.ask()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self.reading():
            async for chunk in self.inner:
                self.add(chunk)
                yield chunk
                self.body.ask()

    @contextmanager
    def reading(self) -> Iterator[None]:
        self.body.ask()
        with noting_failure(self.body):
            yield
        self.add(None)
        self.body.complete()

    def add(self, chunk: bytes | None) -> None:
        """The caller meets a broken encoding by itself, unless it reads the body raw."""
        try:
            self.body.add(self.decoder.flush() if chunk is None else self.decoder.decode(chunk))
        except httpx.DecodingError as error:
            self.body.fail(error, is_cut=True)

    def close(self) -> None:
        self.body.give_up()
        self.inner.close()

    async def aclose(self) -> None:
        self.body.give_up()
        await self.inner.aclose()


class GuardingTransport(Wrapper):
    def __init__(self, inner: Any, guard: Guard) -> None:
        super().__init__(inner)
        self.guard = guard

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        response: httpx.Response = self.inner.handle_request(request)
        try:
            if asks_for_payment(response.status_code, request.headers):
                body = response.read() if needs_body(response.headers) else b""
                self.guard.ask(str(request.url), accepts_of(response.headers, body))
        except BaseException:
            response.close()
            raise
        return response

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response: httpx.Response = await self.inner.handle_async_request(request)
        try:
            if asks_for_payment(response.status_code, request.headers):
                body = await response.aread() if needs_body(response.headers) else b""
                await run_sync(self.guard.ask, str(request.url), accepts_of(response.headers, body))
        except BaseException:
            await response.aclose()
            raise
        return response
