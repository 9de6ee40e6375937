"""Keeping the risk of pending requests that name capabilities in step with the policy."""

from gateway.rules.capability_asks import rated
from gateway.services import posting
from gateway.services.core import Core
from gateway.services.ledger import Ledger


class Rating:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._rated_under: str | None = None

    async def follow_policy(self) -> None:
        if self._core.brain().policy.digest != self._rated_under:
            self._rated_under = await self._core.transact(_rate_all)


def _rate_all(ledger: Ledger) -> str:
    """In one transaction with the digest, so that a cursor in order of risk is right or refused."""
    asks, policy = ledger.tx.capability_asks, ledger.brain.policy
    if asks.policy_digest() == policy.digest:
        return policy.digest
    for request in map(ledger.tx.requests.lock, asks.pending()):
        if request and request.pending and (current := rated(request, policy)) != request:
            asks.save_rating(current)
            posting.redraw_all(ledger, current)
    asks.set_policy_digest(policy.digest)
    return policy.digest
