import asyncio
import base64
import hashlib
import json
import os
import random
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import requests
from conftest import ENTRY, NETWORK, SIGNATURE, encoded, events, paid
from eth_account import Account
from x402 import x402Client
from x402.http.clients.httpx import x402AsyncTransport
from x402.mechanisms.evm.exact import ExactEvmScheme

from observation_roots import guard, record


def test_the_attempt_is_on_disk_before_the_payment_leaves_and_cannot_be_spent(seller, tmp_path):
    seen = []
    seller.on_call = lambda call: seen.append((call.headers.get("payment-signature"), events(tmp_path)))
    client = x402Client().register(NETWORK, ExactEvmScheme(Account.create()))
    transport = x402AsyncTransport(client, record(httpx.AsyncHTTPTransport(), dir=tmp_path))
    assert asyncio.run(httpx.AsyncClient(transport=transport).get(seller.url + "200", headers={"cookie": "secret"})).is_success

    header, (attempt,) = seen[1]
    payload = json.loads(base64.b64decode(header))["payload"]
    assert attempt["x402"]["payment"]["payload"] == {"authorization": payload["authorization"]}
    (file,) = tmp_path.iterdir()
    assert payload["signature"][2:66] not in file.read_text() and "secret" not in file.read_text()
    assert file.stat().st_mode & 0o77 == 0


def test_a_response_is_untouched_and_hashed_as_the_caller_gets_it(seller, client_of, recorded, tmp_path):
    def look(client):
        response = client.post(seller.url + "gzip", headers=paid(), json="asked")
        return response.status_code, dict(response.headers), response.content, str(response.url)

    assert look(recorded(keep_bodies=True)) == look(client_of(lambda inner: inner))
    body = '天気 "asked"'.encode()
    attempt, answer, end = events(tmp_path)
    assert (attempt["requestBody"], answer["status"], end["ending"], end["bytes"]) == ('"asked"', 200, "complete", len(body))
    assert (tmp_path / "bodies" / hashlib.sha256(body).hexdigest()).read_bytes() == body


def test_a_large_body_takes_no_memory_and_one_that_is_left_is_abandoned(seller, recorded, tmp_path):
    client = recorded(is_junk=lambda delivery: delivery.is_whole)

    def read(chunks):
        if isinstance(client, httpx.Client):
            with client.stream("GET", seller.url + "large", headers=paid()) as response:
                return sum(len(chunk) for chunk, _ in zip(response.iter_bytes(), range(chunks), strict=False))
        with client.get(seller.url + "large", headers=paid(), stream=True) as response:
            return sum(len(chunk) for chunk, _ in zip(response.iter_content(65_536), range(chunks), strict=False))

    tracemalloc.start()
    assert read(10**9) == 300_000_000
    assert tracemalloc.get_traced_memory()[1] < 10_000_000
    tracemalloc.stop()
    read(2)
    assert [(event["ending"], "junk" in event) for event in events(tmp_path)[2::3]] == [("complete", False), ("abandoned", False)]


def test_a_time_limit_of_the_buyers_is_its_own_doing_and_the_sellers_is_noted(seller, recorded, tmp_path):
    with pytest.raises((httpx.ReadTimeout, requests.ReadTimeout)):
        recorded().get(seller.url + "hang", headers=paid(maxTimeoutSeconds=1), timeout=1.5)
    with pytest.raises((httpx.ConnectError, requests.ConnectionError)):
        recorded().get("http://127.0.0.1:1/", headers=paid())
    assert [(event["type"][5:], event.get("ending"), event.get("cause")) for event in events(tmp_path)] == [
        ("attempt", None, None),
        ("overdue", None, None),
        ("end", "abandoned", None),
        ("attempt", None, None),
        ("end", "cut", "ECONNREFUSED"),
    ]


def test_junk_is_the_callbacks_word_and_one_that_raises_accuses_nobody(seller, recorded, tmp_path):
    errors = []
    for route, is_junk in [("200", lambda delivery: "quota" in delivery.body), ("500", lambda _: True), ("200", lambda _: 1 / 0)]:
        recorded(is_junk=is_junk, on_error=errors.append).get(seller.url + route, headers=paid())
    assert [event.get("junk") for event in events(tmp_path)[2::3]] == [True, None, None]
    assert "ZeroDivisionError" in str(errors)


def test_a_folder_that_cannot_be_written_is_reported_and_the_purchase_goes_on(seller, client_of, tmp_path):
    (tmp_path / "file").touch()
    errors = []
    client = client_of(
        lambda inner: record(inner, dir=tmp_path / "file" / "input", on_error=lambda error: errors.append(error) / 0)
    )
    assert client.get(seller.url + "200", headers=paid()).status_code == 200
    assert "could not be recorded in full" in str(errors[0])


def test_threads_tasks_and_forks_lose_and_mix_nothing(seller, tmp_path):
    sync = record(httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0)), dir=tmp_path)
    inherited = httpx.Client(transport=sync).send(httpx.Request("GET", seller.url + "200", headers=paid()), stream=True)

    async def in_tasks():
        client = httpx.AsyncClient(transport=record(httpx.AsyncHTTPTransport(), dir=tmp_path))
        await asyncio.gather(*(client.get(seller.url + "200", headers=paid()) for _ in range(40)))

    def buy():
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: httpx.Client(transport=sync).get(seller.url + "200", headers=paid()), range(40)))
        asyncio.run(in_tasks())

    if (child := os.fork()) == 0:
        try:
            inherited.close()
            buy()
        finally:
            os._exit(0)
    buy()
    os.waitpid(child, 0)
    inherited.read()
    assert len(list(tmp_path.iterdir())) == 2
    assert Counter(Counter(event["id"] for event in events(tmp_path)).values()) == {3: 161}


def through_a_mock(tmp_path, headers):
    httpx.Client(transport=record(httpx.MockTransport(lambda _: httpx.Response(200)), dir=tmp_path)).get(
        "https://a.example", headers=headers
    )
    return events(tmp_path)[-3]["x402"]


def test_a_solana_transaction_is_kept_only_without_its_signatures(tmp_path):
    message = bytes([0x80, 2, 0, 0, 2]) + bytes(range(96)) + bytes([1, 1, 1, 0, 2, 9, 9, 0])
    signed = bytes([2]) + bytes(64) + b"s" * 64 + message

    def kept(wire):
        payment = {"accepted": ENTRY | {"network": "solana:devnet"}, "payload": {"transaction": base64.b64encode(wire).decode()}}
        return through_a_mock(tmp_path, {"payment-signature": encoded(payment)})["payment"]["payload"]

    assert base64.b64decode(kept(signed)["transaction"]) == bytes([2]) + bytes(128) + message
    assert [kept(wire) for wire in (signed + b"s" * 64, signed[:-3], b"\x81" + signed, bytes([2]) + bytes(128) + message)] == [
        {}
    ] * 4


def test_a_payment_of_version_1_is_noted_with_the_terms_that_were_read(tmp_path):
    def answer(request):
        return httpx.Response(200) if "x-payment" in request.headers else httpx.Response(402, json={"accepts": [ENTRY]})

    client = httpx.Client(transport=record(httpx.MockTransport(answer), dir=tmp_path))
    client.get("https://a.example")
    client.get("https://a.example", headers={"x-payment": encoded({"network": "base", "payload": {"signature": SIGNATURE}})})
    assert json.loads(base64.b64decode(events(tmp_path)[0]["x402"]["terms"]))["accepts"][0]["payTo"] == ENTRY["payTo"]


def test_no_header_breaks_a_purchase_or_a_line(tmp_path):
    rng = random.Random(1)
    names = [
        "accepted",
        "accepts",
        "payload",
        "authorization",
        "transaction",
        "challenge",
        "request",
        "methodDetails",
        "signature",
        "network",
    ]
    names += ["extensions", "extra", "amount", "currency", "maxTimeoutSeconds", "source", "type", "hash", "x402Version", "from"]

    def odd(depth):
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([None, 1, -1, 1e400, 10**400, True, "0x", "solana", "\ud800", "a" * 70_000, [[]], [ENTRY], ENTRY])
        return {rng.choice(names): odd(depth - 1) for _ in range(4)}

    def token():
        deep, long = base64.b64encode(b"[" * 100_000).decode(), "A" * 2_000_000
        return encoded(odd(3)) if rng.random() < 0.8 else rng.choice([deep, long, "!", "", "A"])

    def answer(_):
        headers = {name: token() for name in ("payment-required", "payment-response", "payment-receipt") if rng.random() < 0.5}
        headers |= {"www-authenticate": f'Payment request="{token()}"', "location": rng.choice(["//[", "/next"])}
        return httpx.Response(rng.choice([200, 302, 402]), headers=headers, content=b"ok")

    errors = []
    recorded = record(httpx.MockTransport(answer), dir=tmp_path, on_error=errors.append)
    transport = guard(recorded, decide=lambda *_: True, on_error=errors.append)
    for _ in range(600):
        name = rng.choice(["payment-signature", "x-payment", "authorization", "accept"])
        request = httpx.Request(
            "GET", "https://a.example", headers={name: ("Payment " if name == "authorization" else "") + token()}
        )
        assert transport.handle_request(request).read() == b"ok"
    assert len(events(tmp_path)) > 600 and all(len(json.dumps(event)) < 500_000 for event in events(tmp_path))
    assert all(len(str(error)) < 300 and "no answer" not in str(error) for error in errors)


def test_terms_that_are_nested_too_deeply_still_give_their_payment(tmp_path):
    payment = json.dumps({"deep": "?", "accepted": ENTRY, "note": "[{" * 99}).replace('"?"', "[" * 90_000 + '"]"' + "]" * 90_000)
    header = base64.b64encode(payment.encode()).decode()
    assert through_a_mock(tmp_path, {"payment-signature": header})["accepted"]["payTo"] == ENTRY["payTo"]


def test_a_buyer_who_closes_its_client_blames_nobody_and_its_login_is_not_stored(seller, tmp_path):
    async def buy():
        client = httpx.AsyncClient(transport=record(httpx.AsyncHTTPTransport(), dir=tmp_path))
        loop, has_called = asyncio.get_running_loop(), asyncio.Event()
        seller.on_call = lambda _: loop.call_soon_threadsafe(has_called.set)
        call = asyncio.create_task(client.get(seller.url.replace("//", "//me:secret@") + "hang", headers=paid()))
        await has_called.wait()
        await client.aclose()
        with pytest.raises(httpx.HTTPError):
            await call

    asyncio.run(buy())
    attempt, end = events(tmp_path)
    assert (attempt["url"], end["ending"]) == (seller.url + "hang", "abandoned")


def test_a_tool_call_that_only_hands_on_a_coroutine_is_recorded_once_it_has_run(tmp_path):
    class Adapter:
        def call_tool(self, params):
            return asyncio.sleep(0, {"content": [{"type": "text", "text": "sunny"}]})

    payment = json.loads(base64.b64decode(paid()["payment-signature"]))
    client = record(Adapter(), dir=tmp_path, url="https://tools.example")
    assert asyncio.run(client.call_tool({"name": "weather", "_meta": {"x402/payment": payment}}))["content"]
    assert events(tmp_path)[-1]["bytes"] > 0
