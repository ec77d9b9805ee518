"""Records paid calls (x402, MPP and MCP), guards payments, and checks records and sellers.

This package only does I/O. Each verdict comes from the `observation-roots` command, which is in the same wheel.
"""

from ._command import check, verify
from ._guard import PaymentBlockedError
from ._junk import Delivery
from ._results import Advice, CommandError, Verification
from ._wrapping import guard, record

__all__ = [
    "Advice",
    "CommandError",
    "Delivery",
    "PaymentBlockedError",
    "Verification",
    "check",
    "guard",
    "record",
    "verify",
]
