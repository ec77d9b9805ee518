"""A seller on loopback that settles nothing. The tests with real chains are in js/tests/clients.spec.ts."""

import base64
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import requests

from observation_roots import record

NETWORK = "eip155:8453"
PAYER = "0x" + "1" * 40
ENTRY = {
    "scheme": "exact",
    "network": NETWORK,
    "asset": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    "payTo": "0x" + "2" * 40,
    "amount": "1000",
    "maxTimeoutSeconds": 300,
    "extra": {"name": "USD Coin", "version": "2"},
}
SIGNATURE = "0x" + "5a" * 65


def encoded(message):
    return base64.b64encode(json.dumps(message).encode()).decode()


def paid(nonce=1, **changes):
    authorization = {
        "from": PAYER,
        "to": ENTRY["payTo"],
        "value": "1000",
        "validBefore": "9999999999",
        "nonce": f"0x{nonce:064x}",
    }
    payment = {"x402Version": 2, "accepted": ENTRY | changes, "payload": {"signature": SIGNATURE, "authorization": authorization}}
    return {"payment-signature": encoded(payment)}


def events(folder):
    return [json.loads(line) for file in sorted(folder.glob("*.jsonl")) for line in file.read_text().splitlines() if line]


class Seller(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        asked = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.on_call(self)
        route = self.path.partition("?")[0].strip("/")
        if "payment-signature" not in self.headers and "authorization" not in self.headers:
            terms = {"x402Version": 2, "resource": {"url": self.path}, "accepts": [ENTRY]}
            return self.answer(402, b"{}", {"payment-required": encoded(terms)})
        settlement = {"payment-response": encoded({"success": True, "network": NETWORK, "transaction": "0x" + "3" * 64})}
        if route == "hang":
            return self.rfile.read(1)
        if route == "large":
            self.answer(200, b"", {"content-length": 300_000_000})
            for _ in range(300):
                self.wfile.write(bytes(1_000_000))
            return None
        if route == "gzip":
            return self.answer(200, gzip.compress("天気 ".encode() + asked), {"content-encoding": "gzip", **settlement})
        return self.answer(int(route), b'{"error":"quota"}', settlement)

    do_POST = do_GET

    def answer(self, status, body, headers):
        self.send_response_only(status)
        for name, value in {"content-length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def seller():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Seller, bind_and_activate=False)
    server.request_queue_size = 200
    server.server_bind()
    server.server_activate()
    server.on_call = lambda _: None
    server.url = f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture(params=["httpx", "requests"])
def client_of(request):
    """Makes a sync client whose transport or session has been through `wrap`."""

    def make(wrap):
        return httpx.Client(transport=wrap(httpx.HTTPTransport())) if request.param == "httpx" else wrap(requests.Session())

    return make


@pytest.fixture
def recorded(client_of, tmp_path):
    return lambda **options: client_of(lambda inner: record(inner, dir=tmp_path, **options))


@pytest.fixture(autouse=True)
def no_public_host(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
