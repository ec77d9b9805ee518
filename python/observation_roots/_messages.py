"""Takes from the protocols' messages what the job needs, and nothing that could be spent."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from . import _solana
from ._fields import Fields, compact, decode, encode, fields_of, list_of, strings
from ._mpp import charge_in, credential_of

ENTRY_FIELDS = ["scheme", "network", "asset", "payTo", "amount", "maxAmountRequired"]
PAYLOAD_FIELDS = {
    "authorization": ["from", "to", "value", "validAfter", "validBefore", "nonce"],
    "permit2Authorization": ["from", "nonce", "deadline"],
}
# Version 1 names a chain by a word, and then only the payer's address shows that it is EVM.
EVM_NETWORK = re.compile(r"eip155:\d+|[a-zA-Z0-9-]+")
EVM_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")
# An address, a number or a nonce fits in 32 bytes, and a signature does not.
EVM_WORD = re.compile(r"0x[0-9a-fA-F]{1,64}|[0-9]{1,78}")
SECONDS = re.compile(r"[0-9]{1,9}")
MAX_OFFERS_LENGTH = 100_000
REMEMBERED_TERMS = 1_000
# MPP's terms name no time limit, and its challenges usually last this long.
MPP_SECONDS = 300


class Payment(NamedTuple):
    x402: Fields
    """The `x402` of a row."""
    time_limit: float
    """How many seconds the seller's terms allow it to take."""


class Terms(NamedTuple):
    url: str
    accepts: list[Fields]
    extensions: Fields


class Messages:
    def __init__(self, report: Callable[[object], None]) -> None:
        self.report = report
        # A version 1 payment does not say what it pays for, so the latest terms are kept, oldest first.
        self.terms: deque[Terms] = deque(maxlen=REMEMBERED_TERMS)

    def remember(self, url: str, terms: Fields | None) -> None:
        if terms and isinstance(terms.get("accepts"), list):
            entries = [entry_of(entry) | strings(entry, ["maxTimeoutSeconds"], SECONDS) for entry in terms["accepts"]]
            self.terms.append(Terms(url, entries, offers_in(terms.get("extensions"))))

    def payment_in(self, headers: Mapping[str, str], url: str) -> Payment | None:
        header, credential = payment_header_of(headers), credential_of(headers)
        if header is not None:
            return self.payment_of(decode(header), url)
        charge = credential and charge_in(credential)
        return Payment({"mpp": charge}, MPP_SECONDS) if charge else None

    def payment_of(self, sent: Fields | None, url: str) -> Payment:
        if sent is None:
            raise ValueError("its payment header is not JSON in base64")
        accepted = sent.get("accepted")
        network = strings(accepted or sent, ["network"]).get("network", "")
        payment = {**strings(sent, ["scheme", "network"]), "payload": unspendable(fields_of(sent.get("payload")), network)}
        if accepted:
            terms = encode({"extensions": offers_in(sent.get("extensions"))})
            return Payment({"accepted": entry_of(accepted), "terms": terms, "payment": payment}, time_limit_of([accepted]))
        # Calls to one URL may overlap, so all its terms are kept, and the job finds the entry that is paid.
        offered = [terms for terms in self.terms.copy() if terms.url == url]
        if not offered:
            self.report("its payment is of version 1, and no terms for its URL were read through this recorder")
        accepts = list({compact(entry): entry for terms in offered for entry in terms.accepts}.values())
        terms = encode({"accepts": accepts, "extensions": offered[-1].extensions if offered else {}})
        return Payment({"terms": terms, "payment": payment}, time_limit_of(accepts))


def first_of(headers: Mapping[str, str], *names: str) -> str | None:
    return next((headers[name] for name in names if name in headers), None)


def payment_header_of(headers: Mapping[str, str]) -> str | None:
    return first_of(headers, "payment-signature", "x-payment")


def settlement_of(headers: Mapping[str, str]) -> str | None:
    return first_of(headers, "payment-response", "x-payment-response", "payment-receipt")


def entry_of(entry: object) -> Fields:
    """Only `extra.name` tells Circle's Gateway from a payment on chain. The rest of `extra` could be anything."""
    extra = strings(fields_of(entry).get("extra"), ["name"])
    return {**strings(entry, ENTRY_FIELDS), **({"extra": extra} if extra else {})}


def entries_in(accepts: object) -> list[dict[str, str]]:
    """The ways to pay as a client reads them, which takes Python's names too, and turns numbers into text."""

    def entry(fields: Fields) -> dict[str, str]:
        named = {name: fields.get(name, fields.get(re.sub("[A-Z]", r"_\g<0>", name).lower())) for name in ENTRY_FIELDS}
        return {name: re.sub("[^ -~]", "?", str(value).strip()[:200]) for name, value in named.items() if value is not None}

    return [entry(fields_of(fields)) for fields in list_of(accepts)]


def unspendable(payload: Fields, network: str) -> Fields:
    """Keeps only what is known to be unspendable, so a payload of any other shape leaves nothing."""
    if _solana.NETWORK.fullmatch(network):
        transaction = _solana.without_signatures(payload.get("transaction"))
        return {"transaction": transaction} if transaction else {}
    for kind, names in PAYLOAD_FIELDS.items():
        if EVM_NETWORK.fullmatch(network) and strings(payload.get(kind), ["from"], EVM_ADDRESS):
            return {kind: strings(payload[kind], names, EVM_WORD)}
    return {}


def offers_in(extensions: object) -> Fields:
    """Other extensions may carry the buyer's signatures, such as a permit."""
    offers = fields_of(fields_of(fields_of(extensions).get("offer-receipt")).get("info")).get("offers")
    kept = {"offer-receipt": {"info": {} if offers is None else {"offers": offers}}}
    return kept if len(compact(kept)) <= MAX_OFFERS_LENGTH else {}


def time_limit_of(entries: list[Fields]) -> float:
    stated = (strings(entry, ["maxTimeoutSeconds"], SECONDS).get("maxTimeoutSeconds", 0) for entry in entries)
    return max(map(int, stated), default=0) or math.inf
