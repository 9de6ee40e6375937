"""Forgetting closed requests once `retentionDays` have passed."""

from collections.abc import Callable
from datetime import datetime, timedelta

from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.features.queue.sql import History
from gateway.model import clock

BATCH = 100  # small, because answers wait for the same writer


async def prune_closed(ctx: AppContext) -> None:
    await prune_in_batches(ctx, lambda tables, cutoff: History(tables.db).prune(cutoff, BATCH))


async def prune_in_batches(ctx: AppContext, prune: Callable[[Tables, datetime], int]) -> None:
    """`prune` deletes up to `BATCH` rows from before the cutoff, and returns how many were due."""
    days = ctx.config.retention_days
    if days is None:
        return
    cutoff = clock.now() - timedelta(days=days)
    pruned = BATCH
    while pruned == BATCH:
        pruned = await ctx.write(lambda txn: prune(txn, cutoff))
