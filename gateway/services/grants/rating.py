"""Keeping the risk of pending requests that name capabilities in step with the policy."""

from functools import partial

from gateway.rules.capability_asks import rated
from gateway.services import posting
from gateway.services.core import Core
from gateway.services.ledger import Ledger


class Rating:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._rated_under: tuple[str, int] | None = None

    async def follow_policy(self) -> None:
        """Also when a replica leaves, since it may have opened requests under another policy."""
        current = (self._core.brain().policy.digest, self._core.store.peers.departures)
        if current != self._rated_under:
            await self._core.transact(partial(_rate_all, at_start=self._rated_under is None))
            self._rated_under = current


def _rate_all(ledger: Ledger, *, at_start: bool) -> None:
    """In one transaction with the digest, so that a cursor in order of risk is right or refused."""
    asks, policy = ledger.tx.capability_asks, ledger.brain.policy
    asks.lock_rating()
    if at_start and asks.policy_digest() == policy.digest:
        return
    for request in map(ledger.tx.requests.lock, asks.pending()):
        if request and request.pending and (current := rated(request, policy)) != request:
            asks.save_rating(current)
            posting.redraw_all(ledger, current)
    asks.set_policy_digest(policy.digest)
