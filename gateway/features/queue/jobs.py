"""Forgetting closed requests once `retentionDays` have passed, and any longer `keep` of a rule."""

from collections.abc import Callable
from datetime import datetime, timedelta

from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.features.audit.service import intact_among, record_deletions
from gateway.features.queue.sql import History
from gateway.model import clock
from gateway.model.requests import Rules
from gateway.model.settings import Config

BATCH = 100  # small, because answers wait for the same writer
_ALTERED_IS_KEPT = timedelta(days=1)  # and then judged again


async def prune_closed(ctx: AppContext) -> None:
    await prune_in_batches(ctx, prune_requests)


def prune_requests(txn: Transaction, cutoff: datetime) -> int:
    """One that was tampered with stays, or changing a date would remove it with no trace."""
    history = History(txn.db)
    due = history.due_for_deletion(cutoff, txn.now, BATCH)
    if not due:
        return 0
    locked = history.lock_for_deletion(due)
    kept_until = dict.fromkeys(locked, txn.now + _ALTERED_IS_KEPT)
    for request_id, closed_at, rules in history.closings(intact_among(txn, locked)):
        kept_until[request_id] = closed_at + _kept_for(rules, txn.config)
    for request_id, until in kept_until.items():
        if until > txn.now:
            history.keep_until(request_id, until)
    if expired := [request_id for request_id, until in kept_until.items() if until <= txn.now]:
        record_deletions(txn, expired)
        history.delete(expired)
    return len(due)


def _kept_for(rules: Rules, config: Config) -> timedelta:
    """The longer of what its rule said then, and what it says now under whatever name."""
    same_rule = (
        rule
        for rule in config.rules
        if rule.name == rules.rule or rule.condition_digest == rules.condition_digest
    )
    lengths = (rules.keep_ms, *(rule.keep_ms for rule in same_rule))
    return timedelta(milliseconds=max(length or 0 for length in lengths))


async def prune_in_batches(ctx: AppContext, prune: Callable[[Transaction, datetime], int]) -> None:
    """`prune` deletes up to `BATCH` rows from before the cutoff, and returns how many were due."""
    days = ctx.config.retention_days
    if days is None:
        return
    cutoff = clock.now() - timedelta(days=days)
    pruned = BATCH
    while pruned == BATCH:
        pruned = await ctx.write(lambda txn: prune(txn, cutoff))
