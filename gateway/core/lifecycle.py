"""The one state machine. A request goes from stage to stage, and closes once.

Start with `lock_request`. The other functions take a request that is new or that this transaction
has locked, and return it as it now stands.
"""

from dataclasses import replace
from datetime import datetime

from gateway.core import posting
from gateway.core.logic import current_rules, exclusions, resolutions, tiers, votes
from gateway.core.logic.tiers import current_responders
from gateway.core.sql.requests import Idempotency
from gateway.core.transaction import Transaction
from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import NotFoundError
from gateway.model.events import Step, StepType
from gateway.model.jobs import JobKind
from gateway.model.requests import NO_REMINDERS, DeliveryState, Request, Resolution
from gateway.model.routes import Audience


def lock_request(txn: Transaction, request_id: str) -> Request:
    """Its deadlines are applied first, so a late answer fails however late the sweep is."""
    txn.at_work_on = request_id
    request = txn.requests.lock(request_id)
    if request is None:
        raise no_such_request(request_id)
    return apply_deadlines(txn, request)


def apply_deadlines(txn: Transaction, request: Request) -> Request:
    """Do what time, and any change to the config, has done to a request that is locked."""
    # Waiting for the lock took time, which counts against the deadline.
    txn.now = clock.now()
    request = _refresh_rules_and_votes(txn, request)
    if request.due_at is None or txn.now < request.due_at:
        return request
    if request.pending and _has_passed(request.expires_at, txn):
        return _run_out(txn, request)
    if request.tier is not None and _has_passed(request.stage_ends_at, txn):
        return advance(txn, request, because="The tier's time ran out.")
    for listener in txn.listeners.on_due:  # such as a parent's hold ending, or a reminder
        request = listener(txn, request)
    return request


def begin(
    txn: Transaction, request: Request, asker: Actor | None, idempotency: Idempotency | None
) -> Request:
    """Store a new request, and put it to its first audience."""
    stage = tiers.first_stage_from(request, request.stage, txn.config)
    if stage is not None:
        request = _at_stage(txn, request, stage)
    txn.requests.add(request, idempotency)
    txn.note(request, StepType.REQUESTED, asker)
    return _run_out(txn, request) if stage is None else _announce(txn, request)


def begin_unannounced(
    txn: Transaction, request: Request, asker: Actor, idempotency: Idempotency | None
) -> Request:
    """Store a new request that this transaction will close, so no one is asked."""
    request = replace(request, stage=request.rules.first_tier)
    txn.requests.add(request, idempotency)
    txn.note(request, StepType.REQUESTED, asker)
    return request


def waive(
    txn: Transaction,
    request: Request,
    asker: Actor,
    idempotency: Idempotency | None,
    reason: str | None,
    resolution: Resolution,
) -> Request:
    """Store a request that is closed from the start. No one hears that it was asked."""
    request = replace(request, stage=request.rules.first_tier)
    txn.requests.add(request, idempotency)
    txn.note(request, StepType.WAIVED, asker, reason=reason)
    return close(txn, request, resolution)


def advance(txn: Transaction, request: Request, because: str | None = None) -> Request:
    """Put the request to its next audience. `because` says why, when no one passed it on."""
    stage = tiers.next_stage(request, txn.config)
    if stage is None:
        return _run_out(txn, request)
    return _enter(txn, request, stage, because)


def reroute(txn: Transaction, request: Request, stage: int) -> Request:
    """Put the request to a stage that has just been added to its rules."""
    txn.requests.save_rules(request)
    return _enter(txn, request, stage, because=None)


def close(txn: Transaction, request: Request, resolution: Resolution) -> Request:
    request = replace(request, resolution=resolution, stage_ends_at=None)
    txn.requests.save(request)
    txn.pending_counts.remove_one(request.rules.owner)
    detail: dict[str, object] = {"verdict": resolution.outcome.verdict.value}
    if resolution.stands_in_for:
        detail["standsInFor"] = resolution.stands_in_for
    step = Step(
        StepType(resolution.status.value), resolution.at, resolution.by, resolution.surface, detail
    )
    txn.record(request, step)
    txn.closed.append(request)
    posting.redraw_all(txn, request)
    return request


def ask_webhook(txn: Transaction, request: Request, webhook: str) -> None:
    """Put the request to one of the outside responders of its present tier."""
    txn.enqueue_call(JobKind.QUESTION, request, webhook, {"stage": request.stage})


def no_such_request(request_id: str) -> NotFoundError:
    return NotFoundError(f"There is no request {request_id!r} that this credential may read.")


def _refresh_rules_and_votes(txn: Transaction, request: Request) -> Request:
    """Who may answer, and whose approval counts, is judged by the config as it is now."""
    if not request.pending:
        return request
    current = exclusions.with_renamed_people(request, txn.config)
    current = current_rules.with_renamed_rule(current, txn.config)
    current = current_rules.with_current_supervisors(current, txn.config)
    current = current_rules.with_current_tiers(current, txn.config)
    current = votes.without_lapsed_approvals(current, txn.config)
    if current is request or current == request:
        return request
    txn.requests.save(current)
    txn.requests.save_rules(current)
    txn.requests.reindex(current.id)
    for name in votes.approvers(request):
        if name not in votes.approvers(current):
            txn.note(current, StepType.APPROVAL_DROPPED, approver=name)
    posting.redraw_all(txn, current)
    asked = current_responders(request).stage.named("webhook")
    for webhook in current_responders(current).stage.named("webhook"):
        if webhook not in asked:
            ask_webhook(txn, current, webhook)
    return current


def _has_passed(deadline: datetime | None, txn: Transaction) -> bool:
    return deadline is not None and deadline <= txn.now


def _run_out(txn: Transaction, request: Request) -> Request:
    """No time or no tier is left. It closes, unless `onTimeout` sends it to the last resort."""
    stage = tiers.last_resort(request)
    if stage is None:
        return close(txn, request, resolutions.by_timeout(request, txn.now))
    expires_at = clock.after(txn.now, request.rules.stages[stage].lasts_ms)
    whom = "all its approvers" if tiers.is_delegated(request) else "the owners"
    because = f"No one answered in time, so it is escalated to {whom}."
    return _enter(txn, replace(request, expires_at=expires_at), stage, because)


def _enter(txn: Transaction, request: Request, stage: int, because: str | None) -> Request:
    deliver_at = min(request.deliver_at, txn.now) if request.deliver_at else None
    request = _at_stage(txn, replace(request, deliver_at=deliver_at), stage)
    txn.requests.save(request)
    txn.requests.reindex(request.id)
    if because:
        txn.note(request, StepType.ESCALATED, note=because, tier=request.tier)
    posting.redraw_all(txn, request)  # the cards of earlier tiers lose their buttons
    return _announce(txn, request)


def _at_stage(txn: Transaction, request: Request, stage: int) -> Request:
    ends_at = clock.after(txn.now, request.rules.stages[stage].lasts_ms)
    request = replace(request, stage=stage, stage_ends_at=ends_at, reminders=NO_REMINDERS)
    if request.audience is Audience.PARENT:
        return replace(request, delivery=DeliveryState.HELD, deliver_at=ends_at)
    if not current_responders(request).people(txn.config):  # only machines, who need no card
        return replace(request, delivery=DeliveryState.HELD)
    if posting.placement(txn, request).destinations():
        return replace(request, delivery=DeliveryState.QUEUED)
    return replace(request, delivery=DeliveryState.INBOX_ONLY)


def _announce(txn: Transaction, request: Request) -> Request:
    if request.audience is Audience.PARENT:
        txn.note(request, StepType.HELD, parent=request.rules.agent_path[-2])
    if request.delivery is DeliveryState.QUEUED:
        posting.send_to(txn, request, posting.placement(txn, request).destinations())
    for webhook in current_responders(request).stage.named("webhook"):
        ask_webhook(txn, request, webhook)
    return request
