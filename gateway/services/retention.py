"""Forgetting closed requests once `retentionDays` have passed."""

from datetime import timedelta

from gateway.model import clock
from gateway.services.core import Core

BATCH = 100  # small, because answers wait for the same writer


async def prune_closed(core: Core) -> None:
    days = core.config.retention_days
    if days is None:
        return
    cutoff = clock.now() - timedelta(days=days)
    pruned = BATCH
    while pruned == BATCH:
        pruned = await core.store.write(lambda tx: tx.history.prune(cutoff, BATCH))
