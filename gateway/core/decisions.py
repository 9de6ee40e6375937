"""Authorizing an actor, and the three acts that need no feature: cancel, complete and escalate.

`authorize` is where every press, reply and call is refused if its sender may not act.
"""

from dataclasses import replace

from gateway.core import lifecycle, posting
from gateway.core.cards.lines import outcome_line, refusal_line
from gateway.core.context import AppContext, as_stored, text_as_stored
from gateway.core.kinds import KINDS, read_response
from gateway.core.logic import resolutions, tiers, votes
from gateway.core.logic.access import check_access, is_asker, is_owner_in_person
from gateway.core.transaction import Transaction
from gateway.model.actors import Actor, AgentActor, PersonActor, SupervisorActor
from gateway.model.errors import (
    ExpiredError,
    ForbiddenError,
    InvalidResponseError,
    NoNextTierError,
    NotPendingError,
)
from gateway.model.events import StepType
from gateway.model.requests import Request, Status, Verb
from gateway.model.responses import Advice, Handover, Response
from gateway.model.routes import Audience


def authorize(txn: Transaction, request: Request, actor: Actor, verb: Verb) -> None:
    """Raise unless the actor may do this now. A refusal goes on the timeline."""
    if rule := check_access(_as_known_now(txn, request, actor), actor, verb):
        txn.note(request, StepType.REFUSED, actor, rule=rule.value, verb=verb.value)
        why = refusal_line(request, rule, verb, txn.say, is_person=isinstance(actor, PersonActor))
        raise ForbiddenError(why, rule.value, request.id)
    check_pending(txn, request)


def check_pending(txn: Transaction, request: Request) -> None:
    if resolution := request.resolution:
        error = ExpiredError if resolution.status is Status.EXPIRED else NotPendingError
        raise error(
            txn.say("chat.too_late", outcome=outcome_line(resolution, txn.say, request.lapsed)),
            detail={"state": resolution.status.value, "verdict": resolution.outcome.verdict.value},
        )


async def cancel_request(
    ctx: AppContext, actor: Actor, request_id: str, reason: str | None = None
) -> Request:
    stored = text_as_stored(ctx, actor, reason)
    return await ctx.write(
        lambda txn: apply_cancel(txn, lifecycle.lock_request(txn, request_id), actor, stored)
    )


def apply_cancel(txn: Transaction, request: Request, actor: Actor, reason: str | None) -> Request:
    authorize(txn, request, actor, Verb.CANCEL)
    if not (request.payload.cancellable or is_owner_in_person(actor) or is_asker(request, actor)):
        raise InvalidResponseError("Only its asker or an owner in person can cancel this request.")
    return lifecycle.close(txn, request, resolutions.by_cancelling(actor, reason, txn.now))


async def complete_request(ctx: AppContext, actor: Actor, request_id: str, ok: bool) -> Request:
    return await ctx.write(
        lambda txn: _complete(txn, lifecycle.lock_request(txn, request_id), actor, ok)
    )


async def escalate_request(
    ctx: AppContext, actor: Actor, request_id: str, handover: Handover
) -> Request:
    stored = as_stored(ctx, actor, handover)
    return await ctx.write(
        lambda txn: apply_escalate(txn, lifecycle.lock_request(txn, request_id), actor, stored)
    )


def apply_escalate(txn: Transaction, request: Request, actor: Actor, handover: Handover) -> Request:
    authorize(txn, request, actor, Verb.ESCALATE)
    request = votes.with_opinion(request, _as_advice(txn, request, actor, handover))
    is_held = request.audience is Audience.PARENT
    if isinstance(actor, AgentActor) and not is_held:
        # The card has just gone out by itself, so the parent's note is added to it.
        txn.note(request, StepType.ESCALATED, actor, note=handover.reason)
        return save_and_redraw(txn, request)
    if not is_held and tiers.next_stage(request, txn.config) is None:
        raise NoNextTierError("This is the last tier, so there is no one to pass it on to.")
    absent = votes.names_stood_in_for(request, actor)
    txn.note(request, StepType.ESCALATED, actor, note=handover.reason, standsInFor=absent)
    return lifecycle.advance(txn, request)


def save_and_redraw(txn: Transaction, request: Request) -> Request:
    txn.requests.save(request)
    posting.redraw_all(txn, request)
    return request


def _as_known_now(txn: Transaction, request: Request, actor: Actor) -> Request:
    """A supervisor may have been named as its run's starter since the request was opened."""
    rules, run_id = request.rules, request.context.run_id
    if run_id is None or not isinstance(actor, SupervisorActor):
        return request
    starters = (*rules.started_by, *txn.runs.starters(rules.owner, run_id))
    return replace(request, rules=rules.model_copy(update={"started_by": starters}))


def _complete(txn: Transaction, request: Request, actor: Actor, ok: bool) -> Request:
    authorize(txn, request, actor, Verb.COMPLETE)
    if not KINDS[request.kind].completed_by_asker:
        raise InvalidResponseError("Only a sign_in request is completed by its asker.")
    return lifecycle.close(txn, request, resolutions.by_completing(actor, ok, txn.now))


def _as_advice(txn: Transaction, request: Request, actor: Actor, handover: Handover) -> Advice:
    said = {"reason": handover.reason or None, **votes.attribution(request, actor, txn.now)}
    if not isinstance(handover.advice, Response):
        return Advice(**said, escalated=True, advice=handover.advice or None)
    if request.payload.secret_fields:
        message = "Advice is stored in the clear, so on a request for a secret it can only be text."
        raise InvalidResponseError(message, param="advice")
    leaning = handover.advice
    read_response(request.kind, request.payload, leaning)  # the next tier must be able to read it
    return Advice(
        **said,
        escalated=True,
        response=leaning,
        confidence=leaning.confidence,
        rationale=leaning.rationale,
    )
