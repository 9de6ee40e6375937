"""Forgetting closed requests once `retentionDays` have passed."""

from collections.abc import Callable
from datetime import datetime, timedelta

from gateway.model import clock
from gateway.services.core import Core
from gateway.store.tx import Tx

BATCH = 100  # small, because answers wait for the same writer


async def prune_closed(core: Core) -> None:
    await prune_in_batches(core, lambda tx, cutoff: tx.history.prune(cutoff, BATCH))


async def prune_in_batches(core: Core, prune: Callable[[Tx, datetime], int]) -> None:
    """`prune` deletes up to `BATCH` rows from before the cutoff, and returns how many were due."""
    days = core.config.retention_days
    if days is None:
        return
    cutoff = clock.now() - timedelta(days=days)
    pruned = BATCH
    while pruned == BATCH:
        pruned = await core.store.write(lambda tx: prune(tx, cutoff))
