"""Testing an approval flow with a scripted person: `pytest examples/test_with_a_person.py`."""

import pytest

from sayso import NotApprovedError, requires_approval


@requires_approval("Refund this order?", approvals_needed=2)
def refund(order: int, amount: str) -> str:
    return f"Refunded {amount} EUR on order {order}."


def test_a_refund_takes_two_owners(sayso_person):
    sayso_person.approves("order=1187", by=["ada", "bob"])

    assert refund(1187, "49.90") == "Refunded 49.90 EUR on order 1187."
    assert sayso_person.asked[0].result.ok


def test_one_denial_stops_it(sayso_person):
    sayso_person.denies("Refund this order?", note="Already refunded.")

    with pytest.raises(NotApprovedError, match="Already refunded"):
        refund(1187, "49.90")
