"""Keeping the risk of pending requests that name capabilities in step with the policy."""

from functools import partial

from gateway.core import posting
from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.features.grants.logic import with_policy_risk
from gateway.features.grants.sql import CapabilityRequests


class RiskUpdater:
    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._rated_under: tuple[str, int] | None = None

    async def follow_policy(self) -> None:
        """Rate the requests again if the policy has changed, or if a replica has left.

        That replica may have opened requests under another policy.
        """
        current = (self._ctx.brain().policy.digest, self._ctx.store.replicas.departures)
        if current != self._rated_under:
            await self._ctx.write(partial(_rate_all, at_start=self._rated_under is None))
            self._rated_under = current


def _rate_all(txn: Transaction, *, at_start: bool) -> None:
    """The risks and the policy's digest are saved in one transaction.

    A cursor in order of risk is tied to that digest, so it is either right or refused.
    """
    capability_requests, policy = CapabilityRequests(txn.db), txn.brain.policy
    capability_requests.lock_rating()
    if at_start and capability_requests.policy_digest() == policy.digest:
        return
    for request in map(txn.requests.lock, capability_requests.pending()):
        if request is None or not request.pending:
            continue
        current = with_policy_risk(request, policy)
        if current != request:
            txn.requests.save_rules(current)
            posting.redraw_all(txn, current)
    capability_requests.set_policy_digest(policy.digest)
