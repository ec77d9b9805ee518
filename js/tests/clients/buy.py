"""Buys each route that is named, under one of the real clients, and prints how that ended.

Usage: buy.py CLIENT SELLER ROUTE..., with KEY, NODE, GUARD and AT_ONCE in the environment.
"""

import asyncio
import os
import sys
import time
from pathlib import Path

import httpx
from eth_account import Account
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mpp.client import PaymentTransport
from mpp.methods.tempo import TempoAccount
from mpp.methods.tempo.client import charge
from pytempo import TempoTransaction
from x402 import x402Client, x402ClientSync
from x402.http.clients import x402_requests
from x402.http.clients.httpx import x402AsyncTransport
from x402.mcp.client import x402MCPSession
from x402.mechanisms.evm.exact import ExactEvmScheme

from observation_roots import PaymentBlockedError, guard, record

name, seller, *routes = sys.argv[1:]
key = os.environ["KEY"]


def watch(inner, **more):
    recorded = record(inner, dir="input", **more)
    return guard(recorded) if os.environ.get("GUARD") else recorded


def paying(client):
    return client.register("eip155:8453", ExactEvmScheme(Account.from_key(key)))


def through(transport):
    client = httpx.AsyncClient(transport=transport, follow_redirects=True, timeout=None)
    return lambda route, seconds: asyncio.wait_for(client.get(seller + route), seconds)


def under_httpx():
    return through(x402AsyncTransport(paying(x402Client()), watch(httpx.AsyncHTTPTransport())))


def under_pympp():
    # anvil's Tempo predates the expiring nonces that the client asks for, so the wallet signs with a series of its own.
    create = TempoTransaction.create
    TempoTransaction.create = lambda **fields: create(**fields | {"nonce_key": time.time_ns()})
    method = charge(account=TempoAccount.from_key(key), rpc_url=os.environ["NODE"])
    return through(PaymentTransport(methods=[method], inner=watch(httpx.AsyncHTTPTransport())))


def under_requests():
    session = watch(x402_requests(paying(x402ClientSync())))
    return lambda route, seconds: asyncio.to_thread(session.get, seller + route, timeout=seconds)


def under_mcp():
    server = StdioServerParameters(command="node", args=[str(Path(__file__).with_name("mcp-seller.mjs")), seller])

    async def buy(route, seconds):
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            client = x402MCPSession(watch(session, url=f"{seller}mcp"), paying(x402Client()))
            (ending,) = await asyncio.gather(asyncio.wait_for(client.call_tool(route), seconds), return_exceptions=True)
        if isinstance(ending, Exception):
            raise ending

    return buy


async def main():
    buy = globals()[f"under_{name}"]()

    async def report(route):
        try:
            await buy(route, 5 if route.endswith("slow") else 100)
            print("answered", flush=True)
        except Exception as error:
            print("blocked" if isinstance(error, PaymentBlockedError) else f"failed: {error!r}", flush=True)

    if os.environ.get("AT_ONCE"):
        await asyncio.gather(*map(report, routes))
    else:
        for route in routes:
            await report(route)


asyncio.run(main())
