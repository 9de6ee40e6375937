"""An allowance's budget holds for all replicas together."""

import asyncio
from itertools import cycle, islice

from tests.support.allowances import BUDGET, allow, budget_of, passed_by, refund
from tests.support.grants import ok
from tests.support.replicas import start_all


async def test_concurrent_requests_spend_exactly_the_budget(new_replicas):
    first, second = await start_all(new_replicas(count=2))
    role = first.ctx.config.key("ci").role
    grant = await ok(allow(first, f"role:{role}", budget={**BUDGET, "atMost": 2.1}), 201)
    # Two keys, as one key's requests already take turns at its count of pending ones.
    senders = cycle((replica, by) for replica in (first, second) for by in ("ci", "other"))

    rows = await asyncio.gather(*(refund(it, 0.1, by=by) for it, by in islice(senders, 48)))

    assert sum(1 for row in rows if passed_by(row)) == 21
    assert await budget_of(second, grant) == (2.1, 0)
