"""Who may claim an approval, whether it can still be claimed, and for which work."""

import hmac
from dataclasses import replace
from typing import Any

from pydantic import Field

from gateway.core.logic.access import is_own
from gateway.core.logic.ask_redaction import KeyedDigest, call_digest
from gateway.core.logic.edits import values_in
from gateway.features.receipts.model import Pin, Work
from gateway.infra.forms.fields import same
from gateway.model.actors import Actor, AgentActor
from gateway.model.asks import Ask
from gateway.model.errors import AlreadyClaimedError, NotApprovedError, OperationMismatchError
from gateway.model.json_model import JsonModel, LongText, Maybe, Name
from gateway.model.payload import Call
from gateway.model.requests import CLAIMABLE_KIND, ClaimState, Request
from sayso.receipts.pins import CHECKSUMS, checksum_of


class NewClaim(JsonModel):
    """What the claimer is about to do."""

    call: Call | None = None
    operation: LongText | None = None
    data: dict[str, Any] | None = None
    audience: Maybe[Name] = Field(default=None, alias="aud")  # who will verify the receipt
    files: Maybe[dict[str, Pin]] = None  # those that `sayso run` pinned, by name


def with_claim_digests(request: Request, sent: Ask, digest: KeyedDigest) -> Request:
    """Add the digests that a claim must match. `sent` is not redacted, so its secrets count."""
    digests = {
        "operation_digest": _operation_digest(sent.operation, digest),
        "call_digest": call_digest(sent.call, digest) if sent.call else None,
    }
    return replace(request, rules=request.rules.model_copy(update=digests))


def may_claim(request: Request, actor: Actor) -> bool:
    if request.context.gate:  # the approval is the gate's to use
        return False
    started_for_it = isinstance(actor, AgentActor) and actor.agent.responds_to == request.id
    return started_for_it or is_own(request, actor)


def check_unclaimed(request: Request) -> None:
    claim = request.claim
    if claim is None:
        resolution = request.resolution
        state = resolution.outcome.verdict.value if resolution else request.status.value
        is_claimable = request.kind == CLAIMABLE_KIND
        what = f"this one is {state}" if is_claimable else f"its kind is {request.kind}"
        message = f"Only an approved approval can be claimed, and {what}."
        raise NotApprovedError(message, detail={"state": state})
    detail = {"state": claim.state.value}
    if claim.state is ClaimState.CLAIMED:
        message = f"This approval was claimed by {claim.by}, and works only once. Ask again."
        raise AlreadyClaimedError(message, detail=detail)
    if claim.restored:
        message = (
            "This approval is void: the gateway was restored from a backup, and it may have "
            "been used since that was made. Check, and ask again."
        )
        raise NotApprovedError(message, detail=detail)
    if claim.state is ClaimState.VOIDED:
        message = f"This approval is void: {request.follow_up.superseded_by} superseded it."
        raise NotApprovedError(message, detail=detail)
    if claim.state is ClaimState.STALE:
        message = "This approval went stale: it was not claimed within claimWithinMs. Ask again."
        raise NotApprovedError(message, detail=detail)


def check_same_work(request: Request, work: NewClaim, digest: KeyedDigest) -> None:
    """A call describes all of the work, so with one the other fields are checked only if sent."""
    has_call = request.payload.call is not None
    if has_call or work.call:
        _check_call(request, work.call, digest)
    if not has_call or work.operation is not None:
        _check_operation(request, work.operation, digest)
    if not (has_call and request.payload.editable) or work.data is not None:
        _check_data(request, work.data)
    _check_files(work)


def approved_work(request: Request, work: NewClaim, digest: KeyedDigest) -> Work:
    """Of a claim that matches. The stored operation stands in for its own, unless redacted."""
    operation = request.payload.operation if work.operation is None else work.operation
    is_as_sent = _operation_digest(operation, digest) == request.rules.operation_digest
    return Work(operation if is_as_sent else None, work.call, work.files or {})


def _check_call(request: Request, call: Call | None, digest: KeyedDigest) -> None:
    if request.payload.call is None:
        message = "This approval has no call. Claim it with its operation, if it has one."
        raise OperationMismatchError(message, param="call")
    if call is None:
        message = "This approval is of a call. Send it as `call`, with the approved arguments."
        raise OperationMismatchError(message, param="call")
    if editable := request.payload.editable:
        if not same(call.arguments, values_in(editable, request.response)):
            message = "These are not the arguments that were approved. The row's call has those."
            raise OperationMismatchError(message, param="call")
        call = call.model_copy(update={"arguments": editable.values})  # as they were digested
    if not hmac.compare_digest(call_digest(call, digest), request.rules.call_digest or ""):
        message = "This is not the call that was approved. Send it exactly as it was asked."
        raise OperationMismatchError(message, param="call")


def _check_operation(request: Request, operation: str | None, digest: KeyedDigest) -> None:
    claimed = _operation_digest(operation, digest)
    if not hmac.compare_digest(claimed, request.rules.operation_digest):
        message = "This is not the operation that was approved. Send it exactly as it was asked."
        raise OperationMismatchError(message, param="operation")


def _check_data(request: Request, data: dict[str, Any] | None) -> None:
    response = request.response
    approved = response.data if response else None
    if editable := request.payload.editable:
        # With no data, a claim is for the values as they were asked.
        approved, data = values_in(editable, response), editable.values if data is None else data
    if not same(data or {}, approved or {}):
        message = "This is not the data that was approved. Send the answer's `data`, if it has any."
        raise OperationMismatchError(message, param="data")


def _check_files(work: NewClaim) -> None:
    """The call was approved with each file's checksum, so no other digest can be put in now."""
    checksums = work.call.arguments.get(CHECKSUMS) if work.call else None
    for name, pin in (work.files or {}).items():
        pinned = checksums.get(name) if isinstance(checksums, dict) else None
        if pinned != checksum_of(pin.sha256, pin.salt):
            message = f"These are not the files that the approved call pins in {CHECKSUMS}."
            raise OperationMismatchError(message, param="files")


def _operation_digest(operation: str | None, digest: KeyedDigest) -> str:
    return digest("operation", operation or "")
