"""Requests that nobody who is left could settle: noting them, and telling the owners once."""

import logging

from gateway.core.context import AppContext
from gateway.core.logic.placement import system_chats
from gateway.core.outbox.retries import error_text
from gateway.core.sql.columns import follows_config
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.teams.logic import is_out_of_reach
from gateway.features.teams.sql import StuckRequests
from gateway.model.chats import Chat
from gateway.model.events import CLOSING_STEPS, Step, StepType
from gateway.model.jobs import NO_REQUEST, Job, JobKind, chat_queue
from gateway.model.requests import Request
from gateway.ports.failures import RefusedError
from gateway.ports.hooks import Notifier

log = logging.getLogger(__name__)

# A reassignment or an edit moves a request only to people who could settle it.
_DEALT_WITH = CLOSING_STEPS | {StepType.REASSIGNED, StepType.REROUTED}
_MOST_NAMED = 10
_MOST_LISTED = 100


def judge_reach(txn: Transaction, request: Request) -> None:
    stuck = StuckRequests(txn.db)
    if is_out_of_reach(request, txn.config):
        if stuck.add(request.id):
            txn.note(request, StepType.OUT_OF_REACH)
    elif stuck.remove(request.id) and request.pending:
        txn.note(request, StepType.WITHIN_REACH)


def forget_when_dealt_with(txn: Transaction, request: Request, step: Step) -> None:
    if step.type in _DEALT_WITH and follows_config(request.rules):
        StuckRequests(txn.db).remove(request.id)


def tell_owners(txn: Transaction) -> list[str]:
    """Queue one notice of all that have become stuck, and return their ids.

    It quotes no request, as the owners' chat may be a group that was never shown it.
    """
    ids = StuckRequests(txn.db).take_untold()
    if not ids:
        return ids
    url = txn.config.server.public_url.rstrip("/")
    lines = [txn.say("teams.stuck", count=len(ids))]
    for request in filter(None, map(txn.requests.get, ids[:_MOST_NAMED])):
        rules = request.rules
        lines.append(
            txn.say("teams.stuck_item", id=request.id, url=url, rule=rules.rule, route=rules.route)
        )
    lines.append(txn.say("teams.what_to_do", count=len(ids), more=len(ids[_MOST_NAMED:])))
    for chat in system_chats(txn.config, txn.brain.manifest.chief_role):
        body = {"text": "\n".join(lines)}
        txn.enqueue(JobKind.NOTICE, str(chat), chat_queue(chat), NO_REQUEST, body)
    return ids


def list_stuck(tables: Tables) -> tuple[list[Request], int]:
    """The oldest, and how many more there are. It checks no access."""
    stuck = StuckRequests(tables.db)
    oldest = stuck.oldest(_MOST_LISTED)
    return oldest, stuck.count() - len(oldest)


async def send_stuck_notice(ctx: AppContext, notify: Notifier, job: Job) -> None:
    try:
        await notify(Chat.parse(job.target), (job.body or {})["text"], job.id)
    except RefusedError as error:
        fields = {"chat": job.target}
        log.warning("took no notice: %s", error_text(ctx, error), extra={"fields": fields})
