"""What happens to an approval after it closes: it is claimed, voided or goes stale, once.

Whoever claims it can then report a result. A function here that takes a transaction and a request
expects the request to be locked, and returns it as it stands afterwards.
"""

import json
from dataclasses import replace
from typing import Any

from gateway.core import lifecycle, posting
from gateway.core.context import AppContext
from gateway.core.logic.access import Refusal
from gateway.core.transaction import Transaction
from gateway.features.audit.service import check_untampered
from gateway.features.claims.logic import (
    NewClaim,
    approved_work,
    check_same_work,
    check_unclaimed,
    may_claim,
)
from gateway.features.receipts.service import issue_receipt, kept_receipt
from gateway.model.actors import Actor
from gateway.model.errors import (
    AlreadyClaimedError,
    AlreadyReportedError,
    ForbiddenError,
    NotApprovedError,
    NotClaimedError,
    OperationMismatchError,
    TurnedAwayError,
)
from gateway.model.events import StepType
from gateway.model.gates import gate_actor
from gateway.model.jobs import Job, JobKind
from gateway.model.requests import Claim, ClaimState, Request, Result


async def claim_approval(
    ctx: AppContext,
    actor: Actor,
    request_id: str,
    work: NewClaim,
    idempotency_key: str | None,
) -> tuple[Request, str | None]:
    """With its receipt. Only the repeat of a claim from before there were receipts has none."""
    ctx.redactor_for(actor).refuse_known({"aud": work.audience})
    repeat_digest = _repeat_digest(ctx, idempotency_key, actor, "claim", work.to_json())

    def claim(txn: Transaction) -> tuple[Request, str | None]:
        request = _lock_as_claimer(txn, request_id, actor, "claim")
        if repeat_digest is None or repeat_digest != request.follow_up.repeat_digest:
            request = apply_claim(txn, request, actor, work, repeat_digest)
        kept = kept_receipt(txn, txn.cipher, request_id)
        return request, kept.receipt if kept else None

    return await ctx.write(claim)


def apply_claim(
    txn: Transaction,
    request: Request,
    actor: Actor | None,
    work: NewClaim,
    repeat_digest: str | None = None,
) -> Request:
    """Every claim ends here. With no actor, it is by the gate that wrote the request."""
    try:
        check_unclaimed(request)
        check_untampered(txn, request)
        check_same_work(request, work, txn.cipher.digest)
    except (AlreadyClaimedError, NotApprovedError, OperationMismatchError) as refusal:
        note_refused_claim(txn, request, actor, refusal)
        raise
    by = actor.name if actor else gate_actor(request.context.gate)
    claimed = Claim(state=ClaimState.CLAIMED, at=txn.now, by=by)
    txn.note(request, StepType.CLAIMED, actor)
    request = _save_follow_up(txn, request, claim=claimed, repeat_digest=repeat_digest)
    approved = approved_work(request, work, txn.cipher.digest)
    issue_receipt(txn, request, actor, approved, work.audience if actor else by)
    return request


def note_refused_claim(
    txn: Transaction, request: Request, actor: Actor | None, refusal: TurnedAwayError
) -> None:
    txn.note(
        request, StepType.REFUSED, actor, verb="claim", code=refusal.code, reason=refusal.message
    )


async def report_result(
    ctx: AppContext,
    actor: Actor,
    request_id: str,
    ok: bool,
    summary: str | None,
    idempotency_key: str | None,
) -> Request:
    stored = ctx.redactor_for(actor).text(summary or "").strip() or None
    repeat_digest = _repeat_digest(ctx, idempotency_key, actor, "result", ok, stored)

    def report(txn: Transaction) -> Request:
        request = _lock_as_claimer(txn, request_id, actor, "report")
        if repeat_digest and repeat_digest == request.follow_up.repeat_digest:
            return request
        if request.claim is None or request.claim.state is not ClaimState.CLAIMED:
            raise NotClaimedError("A result follows a claim, and this request has none.")
        if request.follow_up.result:
            raise AlreadyReportedError("This request has its result, which never changes.")
        result = Result(ok=ok, summary=stored, at=txn.now, by=actor.name)
        return apply_result(txn, request, actor, result, repeat_digest)

    return await ctx.write(report)


def apply_result(
    txn: Transaction,
    request: Request,
    actor: Actor | None,
    result: Result,
    repeat_digest: str | None = None,
) -> Request:
    request = _save_follow_up(txn, request, result=result, repeat_digest=repeat_digest)
    said = {"ok": result.ok, "summary": result.summary, "unknown": result.unknown}
    txn.note(request, StepType.RESULT, actor, **said)
    return request


def mark_stale_when_due(txn: Transaction, request: Request) -> Request:
    stale_at = request.claim.stale_at if request.claim else None
    if stale_at is None or txn.now < stale_at:
        return request
    txn.note(request, StepType.STALE)
    _drop_waiting_jobs(txn, request)
    return _save_follow_up(txn, request, claim=request.as_of(txn.now).claim)


def record_superseded(txn: Transaction, request: Request, actor: Actor, newer_id: str) -> Request:
    """Name the newer request on this one, and void its approval unless that was claimed."""
    claim = request.follow_up.claim
    txn.note(request, StepType.SUPERSEDED, actor, supersededBy=newer_id)
    if request.claim and request.claim.state is ClaimState.UNCLAIMED:
        claim = Claim(state=ClaimState.VOIDED, at=txn.now, by=actor.name)
        txn.note(request, StepType.VOIDED, actor)
        _drop_waiting_jobs(txn, request)
    return _save_follow_up(txn, request, claim=claim, superseded_by=newer_id)


def void_after_restore(txn: Transaction, request: Request, *, redraw: bool) -> Request:
    """The approval may have been claimed since the backup was made."""
    txn.note(request, StepType.VOIDED, reason="The gateway was restored from a backup.")
    _drop_waiting_jobs(txn, request)
    claim = Claim(state=ClaimState.VOIDED, at=txn.now, restored=True)
    return _save_follow_up(txn, request, redraw=redraw, claim=claim)


def drop_job(txn: Transaction, request: Request, job: Job) -> None:
    """Remove a job that would tell its target of an approval that is void or stale."""
    txn.outbox.remove(job.id)
    txn.note(request, StepType.DROPPED, None, **job.step_detail)
    if job.kind is JobKind.CALLBACK:
        txn.requests.set_stuck(request.id, False)


def _repeat_digest(
    ctx: AppContext, idempotency_key: str | None, actor: Actor, *call: object
) -> str | None:
    """A digest that recognizes a repeat: the same call, by the same caller, with the same key."""
    if idempotency_key is None:
        return None
    whole_call = json.dumps([idempotency_key, actor.name, *call], sort_keys=True)
    return ctx.cipher.digest("receipt", whole_call)


def _lock_as_claimer(txn: Transaction, request_id: str, actor: Actor, verb: str) -> Request:
    request = lifecycle.lock_request(txn, request_id)
    if not may_claim(request, actor):
        txn.note(request, StepType.REFUSED, actor, rule=Refusal.SCOPE.value, verb=verb)
        why = txn.say("refusals.claim", gate=request.context.gate)
        raise ForbiddenError(why, Refusal.SCOPE)
    return request


def _drop_waiting_jobs(txn: Transaction, request: Request) -> None:
    """A job that is running is left to finish. `unless_lapsed` drops it if it is tried again."""
    for job in txn.outbox.lock_waiting(request.id):
        if job.tells_the_answer:
            drop_job(txn, request, job)


def _save_follow_up(
    txn: Transaction, request: Request, *, redraw: bool = True, **changes: Any
) -> Request:
    request = replace(request, follow_up=request.follow_up.model_copy(update=changes))
    txn.requests.save_follow_up(request)
    if redraw:
        posting.redraw_all(txn, request)
    return request
