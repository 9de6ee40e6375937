"""Approving or denying several requests, each as if it had been answered alone."""

from functools import partial
from typing import Annotated, Literal

from gateway.core import lifecycle
from gateway.core.cards.votes import approval_counted_line
from gateway.core.context import AppContext, as_stored
from gateway.core.decisions import authorize
from gateway.core.kinds.approval import approving_action, denying_action
from gateway.core.logic.bulk import takes_bulk_verdicts, why_not_in_bulk
from gateway.core.logic.votes import approvals_missing
from gateway.core.transaction import Transaction
from gateway.features.queue.model import LARGEST_PAGE
from gateway.flows.answer_request import apply_answer
from gateway.model.actors import Actor
from gateway.model.errors import ForbiddenError, InvalidResponseError, SaysoError
from gateway.model.json_model import JsonModel, Name, Remark, item_limit
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response


class BulkOrder(JsonModel):
    ids: Annotated[tuple[Name, ...], item_limit(LARGEST_PAGE)]
    verdict: Literal["approve", "deny"]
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
    counted: tuple[Counted, ...]
    skipped: tuple[Skipped, ...]


class NotBulkableError(InvalidResponseError):
    code = "not_bulkable"


class NoPickError(InvalidResponseError):
    code = "no_pick"


async def answer_in_bulk(ctx: AppContext, actor: Actor, order: BulkOrder) -> BulkResult:
    """Each request has a transaction of its own, so one that fails undoes no other."""
    decided, counted, skipped = [], [], []
    for request_id in dict.fromkeys(order.ids):
        try:
            after = await ctx.write(partial(_answer_one, ctx, actor, order, request_id))
        except SaysoError as error:
            reason = error.rule if isinstance(error, ForbiddenError) else error.code
            skipped.append(Skipped(hitl_id=request_id, reason=reason, message=error.message))
            continue
        if after.pending:
            missing, message = approvals_missing(after), approval_counted_line(after, ctx.say)
            counted.append(Counted(hitl_id=request_id, missing=missing, message=message))
        else:
            decided.append(request_id)
    return BulkResult(decided=tuple(decided), counted=tuple(counted), skipped=tuple(skipped))


def _answer_one(
    ctx: AppContext, actor: Actor, order: BulkOrder, request_id: str, txn: Transaction
) -> Request:
    request = lifecycle.lock_request(txn, request_id)
    # Authorized first, so that a refusal tells nothing of the request's buttons or state.
    authorize(txn, request, actor, Verb(order.verdict))
    response = as_stored(ctx, actor, _response_for(request, order))
    return apply_answer(txn, request, actor, response)


def _response_for(request: Request, order: BulkOrder) -> Response:
    """The answer that pressing the request's own button for this verdict would give."""
    if not takes_bulk_verdicts(request):
        raise NotBulkableError("This request has to be read and answered by itself.")
    approves = order.verdict == "approve"
    if approves and (reason := why_not_in_bulk(request)):
        raise NotBulkableError(f"{reason} Open it to approve it.")
    action = (approving_action if approves else denying_action)(request.payload.actions or ())
    if action is None:
        raise NoPickError(f"This request has no one button that means {order.verdict}.")
    return Response(action_id=action.id, note=order.note or None)
