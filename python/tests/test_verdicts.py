"""The calls whose answers come from the command."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from conftest import ENTRY, events, paid

from observation_roots import CommandError, PaymentBlockedError, check, guard, record, verify
from observation_roots._guard import every_guard


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([Path(sys.executable).with_name("observation-roots"), "demo", folder], check=True, capture_output=True)
    return folder


def test_verify_takes_a_path_text_or_bytes_and_never_a_string_for_a_path(demo):
    (file,) = demo.glob("work/*/*_000013.json")
    deployment = demo / "deployment.json"
    for given in (file, file.read_text(), file.read_bytes()):
        result = verify(given, deployment=deployment, body=b"upstream unavailable")
        assert (result["status"], result["claim"]["verdict"]) == ("verified", "NOT_DELIVERED")
    assert verify(demo / "tampered.json", deployment=deployment, offline=True)["status"] == "invalid"
    assert verify(file, deployment=deployment, body=b"")["status"] == "invalid"
    assert verify(file, deployment=deployment, offline=True)["status"] == "consistent"
    with pytest.raises(CommandError):
        verify(str(file), deployment=deployment)


def test_check_rests_on_the_job_or_on_a_publisher(demo):
    assert check("https://news.example/headlines?key=secret", job=demo)["answer"] == "avoid"
    assert check("rates.example", job=demo, amount=1000)["answer"] == "pay"
    assert check("rates.example", job=demo, pay_to="--help")["reasons"][0]["code"] == "payto_differs"
    assert check("news.example", deployment=demo / "deployment.json", folder=demo / "public")["withheld"] == 3
    with pytest.raises(CommandError, match="smallest unit"):
        check("rates.example", job=demo, amount="0.5")


def test_a_value_of_the_wrong_type_gets_no_answer(demo):
    for wrong in (
        lambda: check(None, job=demo),
        lambda: check("rates.example", job=demo, pay_to=3),
        lambda: verify({}, offline=True),
    ):
        with pytest.raises(TypeError):
            wrong()


def test_the_guard_says_when_the_job_does_not_read_its_recordings(demo, seller, tmp_path):
    for folder, count in ((demo / "input", 0), (tmp_path, 1)):
        errors = []
        guard(requests.Session(), job=demo, dir=folder, on_error=errors.append).get(seller.url + "200")
        assert ["does not read" in str(error) for error in errors] == [True] * count


def test_the_guard_learns_of_failures_at_once_in_any_process_and_outlives_its_command(seller, client_of, tmp_path):
    client = client_of(lambda inner: guard(record(inner, dir=tmp_path)))
    for nonce in range(3):
        assert client.get(seller.url + "500").status_code == 402
        client.get(seller.url + "500", headers=paid(nonce))

    def is_blocked():
        try:
            client.get(seller.url + "500?key=secret", headers={"connection": "close"})
        except PaymentBlockedError as error:
            return "your last 3 paid calls" in str(error) and "secret" not in repr(error) and error.advice["failed"] == 3
        return False

    assert is_blocked()
    if (child := os.fork()) == 0:
        os._exit(int(not is_blocked()))
    assert os.waitpid(child, 0)[1] == 0
    for running in every_guard:
        running.process.kill()
    assert is_blocked() or is_blocked()
    assert client_of(lambda inner: guard(inner, dir=tmp_path, decide=lambda *_: True)).get(seller.url + "500").status_code == 402


def test_the_guard_of_an_mcp_client_takes_the_jobs_word(demo):
    class Session:
        async def call_tool(self, params):
            return {"isError": True, "structuredContent": {"accepts": [ENTRY]}}

    errors = []
    with pytest.raises(PaymentBlockedError, match="failed 5 of 5"):
        asyncio.run(guard(Session(), job=demo, url="https://news.example/mcp", on_error=errors.append).call_tool({"name": "a"}))
    assert errors == []
    for options in ({"job": demo}, {"url": "https://news.example"}):
        with pytest.raises(TypeError):
            guard(Session(), **options)


def test_the_manual_runs_as_it_is_written(demo, seller, tmp_path):
    def blocks(page, language):
        text = (Path(__file__).parents[2] / "docs" / page).read_text()
        return [rest.partition("```")[0] for rest in text.split(f"```{language}\n")[1:]]

    def printed(source, folder, *arguments):
        return subprocess.run([sys.executable, "-c", source, *arguments], cwd=folder, capture_output=True, text=True).stdout

    assert printed(blocks("python.md", "python")[-1], demo) == blocks("python.md", "text")[-1]
    (tmp_path / "client.py").write_text(
        "from eth_account import Account; from x402 import x402Client; from x402.mechanisms.evm.exact import ExactEvmScheme\n"
        "client = x402Client().register('eip155:8453', ExactEvmScheme(Account.create()))"
    )
    assert printed(*blocks("recording.md", "python"), tmp_path, seller.url + "500").startswith("500 ")
    assert len(events(tmp_path / "my-records" / "input")) == 3
