"""Making a restored database safe. Any approval or grant in it may have been used or ended since.

Each step can be run again, and the backup's mark is cleared last, so a crash leaves no step out.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from gateway.core import lifecycle, posting
from gateway.core.context import AppContext
from gateway.core.logic import votes
from gateway.core.outbox.retries import note_given_up
from gateway.core.transaction import Transaction
from gateway.features.agents.service import retire_agent
from gateway.features.claims.service import drop_job, void_after_restore
from gateway.features.grants.logic import ended_grant
from gateway.features.grants.sql import Grants
from gateway.features.restore.sql import Restored
from gateway.model.events import StepType
from gateway.model.jobs import NO_REQUEST, Job
from gateway.model.json_model import JsonModel
from gateway.model.requests import ClaimState

log = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH = 200
# Most approvals are used without a claim, and editing all their cards could take a chat days.
_VOIDED_CARDS_REDRAWN = 200
_WHY = "The gateway was restored from a backup."


class RestoreReport(JsonModel):
    """How many of each were changed."""

    voided: int
    grants: int
    agents: int
    pending: int
    hooks: int

    def __str__(self) -> str:
        words = (
            f"Approvals voided: {self.voided}. Grants ended: {self.grants}. "
            f"Agents ended: {self.agents}. Every inbox session and sign-in link has ended. "
            f"Open requests, which may have been decided since the backup: {self.pending}. "
            f"Hook fires given up, as they may have run since: {self.hooks}."
        )
        return f"{words} `sayso hooks failed` lists them." if self.hooks else words


async def make_safe_if_restored(ctx: AppContext) -> None:
    if await ctx.read(lambda tables: Restored(tables.db).is_backup()):
        log.warning("This database is a backup, so all that was allowed in it is being ended.")
        log.warning("Restored from a backup. %s", await make_restore_safe(ctx))


async def make_restore_safe(ctx: AppContext) -> RestoreReport:
    await ctx.write(lambda txn: txn.facts.note_restore(txn.now))
    await ctx.write(lambda txn: Restored(txn.db).end_logins())
    grants = await _change_each(ctx, await _find(ctx, Restored.grants), _end_grant)
    # Found first: ending an agent or a request queues fires that are new, and must still run.
    fires = await ctx.read(lambda tables: tables.outbox.queued_hook_fires())
    voided = await _void_approvals(ctx)
    hooks = await _change_each(ctx, fires, _give_up_fire)
    agents = await _change_each(ctx, await _find(ctx, Restored.agents), _end_agent)
    pending = await _change_each(ctx, await _find(ctx, Restored.pending), _reset_request)
    await ctx.write(lambda txn: Restored(txn.db).clear_mark())
    return RestoreReport(voided=voided, grants=grants, agents=agents, pending=pending, hooks=hooks)


async def _find(ctx: AppContext, ids: Callable[[Restored], list[str]]) -> list[str]:
    return await ctx.read(lambda tables: ids(Restored(tables.db)))


async def _change_each(
    ctx: AppContext, items: Sequence[T], change: Callable[[Transaction, T], bool]
) -> int:
    """Change the items a batch at a time, and return how many were changed."""

    def change_all(batch: Sequence[T], txn: Transaction) -> int:
        return sum(change(txn, item) for item in batch)

    changed = 0
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        changed += await ctx.write(partial(change_all, batch))
    return changed


def _end_grant(txn: Transaction, grant_id: str) -> bool:
    grant = Grants(txn.db).get(grant_id, lock=True)
    if grant is None or grant.stopped:
        return False
    Grants(txn.db).save(ended_grant(grant, None, txn.now, note=_WHY))
    return True


async def _void_approvals(ctx: AppContext) -> int:
    approvals = await _find(ctx, Restored.unclaimed_approvals)
    newest, older = approvals[:_VOIDED_CARDS_REDRAWN], approvals[_VOIDED_CARDS_REDRAWN:]
    voided = await _change_each(ctx, newest, partial(_void_approval, redraw=True))
    return voided + await _change_each(ctx, older, partial(_void_approval, redraw=False))


def _void_approval(txn: Transaction, request_id: str, *, redraw: bool) -> bool:
    request = lifecycle.lock_request(txn, request_id)
    if request.claim is None or request.claim.state is not ClaimState.UNCLAIMED:
        return False
    void_after_restore(txn, request, redraw=redraw)
    return True


def _give_up_fire(txn: Transaction, job: Job) -> bool:
    """A fire is given up and not dropped, so that the operator can still replay it."""
    if job.request_id == NO_REQUEST:  # a checkpoint, which does no harm twice
        return False
    request = lifecycle.lock_request(txn, job.request_id)
    if not txn.outbox.give_up(job.id, f"{_WHY} This may have run since it was made."):
        return False
    if job.tells_the_answer and request.lapsed:  # it was running when the backup was made
        drop_job(txn, request, job)
        return False
    note_given_up(txn, job)
    return True


def _end_agent(txn: Transaction, agent_id: str) -> bool:
    retire_agent(txn, agent_id)
    return True


def _reset_request(txn: Transaction, request_id: str) -> bool:
    request = lifecycle.lock_request(txn, request_id)
    if request.pending:
        request = votes.after_restore(request)
        txn.requests.save(request)
        txn.note(request, StepType.RESTORED)
    # Its cards may show an outcome from after the backup, whatever we last drew.
    for delivery in txn.deliveries.of_request(request.id):
        for posted in txn.messages.of_delivery(delivery.id):
            txn.messages.save(replace(posted, shows=None))
    posting.redraw_all(txn, request)
    return request.pending
