"""Who may use an approval, and whether it can still be used."""

import hmac
from typing import Any

from gateway.forms.values import same
from gateway.model.actors import Actor, AgentActor
from gateway.model.errors import AlreadyClaimedError, NotApprovedError, OperationMismatchError
from gateway.model.requests import CLAIMABLE_KIND, Request
from gateway.model.sequels import ClaimState
from gateway.rules.access import is_own
from gateway.rules.edits import values_in


def may_claim(request: Request, actor: Actor) -> bool:
    started_for_it = isinstance(actor, AgentActor) and actor.agent.responds_to == request.id
    return started_for_it or is_own(request, actor)


def check_unclaimed(request: Request) -> None:
    claim = request.claim
    if claim is None:
        state = request.closure.outcome.verdict.value if request.closure else request.status.value
        is_claimable = request.kind == CLAIMABLE_KIND
        what = f"this one is {state}" if is_claimable else f"its kind is {request.kind}"
        message = f"Only an approved approval can be claimed, and {what}."
        raise NotApprovedError(message, detail={"state": state})
    detail = {"state": claim.state.value}
    if claim.state is ClaimState.CLAIMED:
        message = f"This approval was claimed by {claim.by}, and works only once. Ask again."
        raise AlreadyClaimedError(message, detail=detail)
    if claim.state is ClaimState.VOIDED:
        message = f"This approval is void: {request.sequel.superseded_by} superseded it."
        raise NotApprovedError(message, detail=detail)
    if claim.state is ClaimState.STALE:
        message = "This approval went stale: it was not claimed within claimWithinMs. Ask again."
        raise NotApprovedError(message, detail=detail)


def check_same_work(request: Request, operation_digest: str, data: dict[str, Any] | None) -> None:
    if not hmac.compare_digest(operation_digest, request.rules.operation_digest):
        message = "This is not the operation that was approved. Send it exactly as it was asked."
        raise OperationMismatchError(message, param="operation")
    response = request.response
    approved = response.data if response else None
    if editable := request.payload.editable:
        # With no data, a claim is for the values as they were asked.
        approved, data = values_in(editable, response), editable.values if data is None else data
    if not same(data or {}, approved or {}):
        message = "This is not the data that was approved. Send the answer's `data`, if it has any."
        raise OperationMismatchError(message, param="data")
