"""Approving, denying or cancelling several requests, each as if it had been answered alone."""

from functools import partial
from typing import Annotated, Literal

from gateway.core import lifecycle
from gateway.core.cards.votes import approval_counted_line
from gateway.core.context import AppContext, text_as_stored
from gateway.core.decisions import apply_cancel, authorize
from gateway.core.kinds.approval import approving_action, denying_action
from gateway.core.logic.bulk import is_bulkable, why_not_in_bulk
from gateway.core.logic.votes import approvals_missing
from gateway.core.transaction import Transaction
from gateway.features.queue.model import LARGEST_PAGE
from gateway.flows.answer_request import apply_answer
from gateway.model.actors import Actor
from gateway.model.errors import ForbiddenError, InvalidResponseError, SaysoError
from gateway.model.json_model import JsonModel, Name, Remark, item_limit
from gateway.model.payload import Action
from gateway.model.requests import Request, Status, Verb
from gateway.model.responses import Response


class BulkOrder(JsonModel):
    ids: Annotated[tuple[Name, ...], item_limit(LARGEST_PAGE)]
    verdict: Literal["approve", "deny", "cancel"]
    note: Remark | None = None


class Skipped(JsonModel):
    hitl_id: str
    reason: str  # the rule that refused, else an error's code
    message: str


class Counted(JsonModel):
    """An approval that was taken as one of several."""

    hitl_id: str
    missing: int  # how many more people must approve
    message: str


class BulkResult(JsonModel):
    decided: tuple[str, ...]
    cancelled: tuple[str, ...]  # those of `decided` that closed with no answer
    counted: tuple[Counted, ...]
    skipped: tuple[Skipped, ...]


class NotBulkableError(InvalidResponseError):
    code = "not_bulkable"


async def answer_in_bulk(ctx: AppContext, actor: Actor, order: BulkOrder) -> BulkResult:
    """Each request has a transaction of its own, so one that fails undoes no other."""
    note = text_as_stored(ctx, actor, order.note or None)
    decided, cancelled, counted, skipped = [], [], [], []
    for request_id in dict.fromkeys(order.ids):
        try:
            after = await ctx.write(partial(_decide, actor, Verb(order.verdict), note, request_id))
        except SaysoError as error:
            reason = error.rule if isinstance(error, ForbiddenError) else error.code
            skipped.append(Skipped(hitl_id=request_id, reason=reason, message=error.message))
            continue
        if after.pending:
            missing, message = approvals_missing(after), approval_counted_line(after, ctx.say)
            counted.append(Counted(hitl_id=request_id, missing=missing, message=message))
            continue
        decided.append(request_id)
        if after.status is Status.CANCELLED:
            cancelled.append(request_id)
    return BulkResult(
        decided=tuple(decided),
        cancelled=tuple(cancelled),
        counted=tuple(counted),
        skipped=tuple(skipped),
    )


def _decide(
    actor: Actor, verb: Verb, note: str | None, request_id: str, txn: Transaction
) -> Request:
    request = lifecycle.lock_request(txn, request_id)
    # Authorized first, so that a refusal tells nothing of the request's buttons or state.
    authorize(txn, request, actor, verb)
    button = None
    if verb is Verb.APPROVE:
        button = _approving_button(request)
    elif verb is Verb.DENY:
        button = _denying_button(request)
    if button is None:  # Cancelling is also the way to say no to what has no Deny.
        return apply_cancel(txn, request, actor, note)
    return apply_answer(txn, request, actor, Response(action_id=button.id, note=note))


def _approving_button(request: Request) -> Action:
    if reason := why_not_in_bulk(request):
        raise NotBulkableError(f"{reason} Open it to answer it.")
    button = approving_action(request.payload.actions or ())
    if button is None or not is_bulkable(request):
        raise NotBulkableError("This request has to be read and answered by itself.")
    return button


def _denying_button(request: Request) -> Action | None:
    button = denying_action(request.payload.actions or ())
    return button if button and not button.widget else None
