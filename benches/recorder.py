"""Prints what the Python recorder and guard add to a purchase. The seller is another process on loopback, and settles nothing."""

import asyncio
import base64
import json
import multiprocessing
import os
import secrets
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import requests

from observation_roots import guard, record

ROUNDS, RUN = 20, 50
PAYER, PAYEE = "0x" + "1" * 40, "0x" + "2" * 40
ENTRY = {
    "scheme": "exact",
    "network": "eip155:8453",
    "asset": "0x" + "3" * 40,
    "payTo": PAYEE,
    "amount": "1000",
    "maxTimeoutSeconds": 300,
}

Get = Callable[[dict[str, str]], Awaitable[object]]


def encoded(message: object) -> str:
    return base64.b64encode(json.dumps(message).encode()).decode()


class Seller(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        settlement = encoded({"success": True, "transaction": "0x" + secrets.token_hex(32)})
        paid = f"200 OK\r\npayment-response: {settlement}"
        unpaid = f"402 Pay\r\npayment-required: {encoded({'x402Version': 2, 'accepts': [ENTRY]})}"
        head = paid if "payment-signature" in self.headers else unpaid
        self.wfile.write(f"HTTP/1.1 {head}\r\ncontent-length: 2000\r\n\r\n".encode() + bytes(2_000))


async def time_purchase(get: Get) -> float:
    signed = {"from": PAYER, "to": PAYEE, "value": "1000", "validBefore": "9999999999", "nonce": "0x" + secrets.token_hex(32)}
    headers = {"payment-signature": encoded({"accepted": ENTRY, "payload": {"authorization": signed}})}
    start = time.perf_counter()
    await get({})
    await get(headers)
    return time.perf_counter() - start


def clients(url: str, folder: str) -> dict[str, list[Get]]:
    """Each library's client as it is, recorded, and also guarded."""

    def three(make: Callable[[], object], name: str) -> list[object]:
        return [make(), record(make(), dir=f"{folder}/{name}"), guard(record(make(), dir=f"{folder}/{name}-guarded"))]

    def of_async(transport: object) -> Get:
        assert isinstance(transport, httpx.AsyncBaseTransport)
        client = httpx.AsyncClient(transport=transport)
        return lambda headers: client.get(url, headers=headers)

    def of_sync(inner: object) -> Get:
        client = httpx.Client(transport=inner) if isinstance(inner, httpx.BaseTransport) else inner
        assert isinstance(client, httpx.Client | requests.Session)

        async def get(headers: dict[str, str]) -> object:
            return client.get(url, headers=headers)

        return get

    return {
        "httpx, async": list(map(of_async, three(httpx.AsyncHTTPTransport, "async"))),
        "httpx, sync": list(map(of_sync, three(httpx.HTTPTransport, "sync"))),
        "requests": list(map(of_sync, three(requests.Session, "requests"))),
    }


def time_sync(file: int) -> float:
    os.write(file, bytes(1_000))
    start = time.perf_counter()
    os.fsync(file)
    return time.perf_counter() - start


async def measure(url: str, folder: str) -> None:
    probe = os.open(f"{folder}/probe", os.O_CREAT | os.O_APPEND | os.O_WRONLY)
    print(
        "| Python | A purchase | Recorded | A disk sync | The recorder adds beyond that | The guard adds |\n" + "|---" * 6 + "|"
    )
    for name, three in clients(url, folder).items():
        times: list[list[float]] = [[], [], [], []]
        for _ in range(ROUNDS):
            for column, get in zip(times, three, strict=False):
                column += [await time_purchase(get) for _ in range(RUN)]
            times[3] += [time_sync(probe) for _ in range(RUN)]
        plain, recorded, guarded, sync = (1_000 * statistics.median(column) for column in times)
        figures = [plain, recorded, sync, recorded - plain - sync, guarded - recorded]
        print(f"| {name} | " + " | ".join(f"{figure:.2f} ms" for figure in figures) + " |")


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Seller)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(f"http://127.0.0.1:{server.server_port}/", scratch))
