"""A function that runs only once a person has approved that very call.

With a gateway running, start `python examples/refund.py` and answer its card.
"""

import sys

from sayso import ApprovalCancelledError, NotApprovedError, requires_approval


@requires_approval("Refund this order?", risk="dangerous", expires_in_ms=15 * 60 * 1000)
def refund(order: int, amount: str, currency: str = "EUR") -> None:
    print(f"Refunded {amount} {currency} on order {order}.")


try:
    refund(1187, "49.90")
except (NotApprovedError, ApprovalCancelledError) as refusal:
    sys.exit(f"Nothing was refunded. {refusal}")
