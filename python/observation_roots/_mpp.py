"""MPP's challenges and credentials. A credential can be spent, so only its terms and its marks are kept."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping

from ._fields import Fields, compact, decode, fields_of, strings

HASH = re.compile(r"0x[0-9a-fA-F]{64}")
# The memo by which a transfer on Tempo names its challenge. It starts with MPP's tag and version.
MEMO = re.compile(r"95777d59[0-9a-f]{128}(ef1ed71201[0-9a-f]{54})", re.IGNORECASE)
CREDENTIAL = re.compile(r"(?:^|,\s*)payment\s+([^\s,]+)", re.IGNORECASE)
REQUEST = re.compile(r'\brequest\s*=\s*"?([\w+/=-]+)', re.IGNORECASE)


def credential_of(headers: Mapping[str, str]) -> str | None:
    found = (CREDENTIAL.search(headers.get(name, "")) for name in ("authorization", "payment-authorization"))
    return next((match[1] for match in found if match), None)


def charge_in(credential: str) -> Fields | None:
    """Gives `None` for a mere proof of identity, which pays nothing."""
    sent = decode(credential)
    if sent is None:
        raise ValueError("its MPP credential is not JSON in base64")
    challenge, payload = fields_of(sent.get("challenge")), fields_of(sent.get("payload"))
    if payload.get("type") == "proof":
        return None
    stated = challenge.get("request")
    request = fields_of(decode(stated) if isinstance(stated, str) else stated)
    memo = MEMO.search(str(payload.get("signature")))
    return {
        **strings(challenge, ["method", "intent"]),
        **strings(sent, ["source"]),
        "request": {
            **strings(request, ["amount", "currency", "recipient"]),
            **strings(request.get("methodDetails"), ["chainId"]),
        },
        **({"memo": f"0x{memo[1]}"} if memo else {}),
        **(strings(payload, ["hash"], HASH) if payload.get("type") == "hash" else {}),
        "digest": f"0x{hashlib.sha256(compact(payload).encode()).hexdigest()}",
    }


def challenges_in(header: str) -> list[Fields]:
    """The challenges of a `WWW-Authenticate` header that ask for a token, as entries of x402's terms."""
    entries = []
    for stated in REQUEST.findall(header.replace("\\", "")):
        request = decode(stated) or {}
        chain = strings(request.get("methodDetails"), ["chainId"]).get("chainId")
        if str(request.get("currency")).lower().startswith("0x"):
            terms = {"asset": request["currency"], "payTo": request.get("recipient"), "amount": request.get("amount")}
            entries.append({"network": chain and f"eip155:{chain}", **terms})
    return entries
