"""Putting a model's tool calls to a person: what every integration shares."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sayso.calls.attachments import with_files_uploaded
from sayso.calls.claiming import NEVER_STARTED, claim, try_to_report
from sayso.calls.opening import WITHDRAW_SECONDS
from sayso.calls.queue import get, request_path
from sayso.calls.taking_turns import in_turns
from sayso.calls.waiting import wait
from sayso.errors import (
    AlreadyResumedError,
    ApprovalCancelledError,
    ConflictError,
    InvalidInputError,
    SaysoError,
    WaitTimeoutError,
)
from sayso.exchange import log
from sayso.fields import Answerer, CallFields, to_wire
from sayso.plans import Call, Plan, fetch
from sayso.results import Decision, Json, Request

_UNANSWERED = "Not run: nobody answered in time."


@dataclass(frozen=True)
class Proposal:
    """One tool call, as its card."""

    identity: str
    """The same whenever this very call is put again, and different for every other call."""
    title: str
    call: CallFields | None = None
    """None if `fields` make it a question, whose answer is then the ruling's `request`."""
    operation: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Request fields that must hold, such as `approvals_needed`. A refusal of one is raised."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Request fields that are left out if the gateway refuses them, as it does a model's."""
    fallback: "Proposal | None" = None
    """What to ask instead if the gateway refuses the `editable` among `fields`."""
    on_question: Answerer | None = None


@dataclass(frozen=True)
class Ruling:
    """What became of a proposal. It is true only if it was approved, and has been claimed."""

    request: Request | None
    refusal: str | None = None
    """Why the call may not run, in words for the model."""
    edited: Json | None = None
    """The values to use instead, if the person changed any."""

    def __bool__(self) -> bool:
        return self.refusal is None


def review(
    proposals: Sequence[Proposal],
    *,
    timeout: float | None = None,
    open_within: float | None = None,
    withdraw: bool = False,
    on_open: Callable[[Request], None] | None = None,
) -> Plan[list[Ruling]]:
    """Open every card, wait for them all, and claim the approved ones.

    Cards still open after `timeout` seconds are cancelled. An error or an interruption leaves
    them for the next try, unless `withdraw` says that there will be none. Raises
    `AlreadyResumedError` if one of the approvals has been used. A gateway that takes no card
    within `open_within` seconds (by default, `timeout`) counts as unreachable.
    """
    stop_at = None if timeout is None else time.monotonic() + timeout
    open_by = stop_at if open_within is None else time.monotonic() + open_within
    opened: list[Request | Ruling] = []
    try:
        for proposal in proposals:
            opened.append((yield from _open(proposal, open_by)))
        for card in opened:
            if on_open and isinstance(card, Request):
                on_open(card)
        closed = yield from _wait_for_all(proposals, opened, stop_at)
    except GeneratorExit:
        raise
    except BaseException as error:
        if withdraw:
            if len(opened) < len(proposals) and not isinstance(error, SaysoError):
                # That call may have arrived. Repeating it is the only way to learn the card's id.
                give_up_at = time.monotonic() + WITHDRAW_SECONDS
                with suppress(SaysoError):
                    opened.append((yield from _open(proposals[len(opened)], give_up_at)))
            yield from _withdraw(opened, "The asker stopped waiting.")
        raise
    # Only now, so that a crash during a long wait spends nothing.
    return (yield from _claim_all(proposals, closed))


def report(ruling: Ruling, ok: bool, summary: str) -> Plan[None]:
    """Say on the card how an approved call went. It never raises a `SaysoError`."""
    if ruling and ruling.request is not None:
        yield from try_to_report(ruling.request, ok, summary)


def _open(proposal: Proposal, stop_at: float | None) -> Plan[Request | Ruling]:
    key = hashlib.sha256(json.dumps(proposal.identity).encode()).hexdigest()
    required = to_wire({"title": proposal.title, **proposal.fields})
    required |= to_wire({"call": proposal.call, "operation": proposal.operation})
    required = yield from with_files_uploaded(required, stop_at)
    if "questions" not in required:
        required["willClaim"] = True
    if proposal.on_question:
        required.setdefault("answersQuestions", True)
    extras = to_wire({"blocking": True, **proposal.extras})
    while True:
        body = {"kind": "approval", **extras, **required}
        call = Call("POST", "/v1/requests", body, idempotency_key=key, give_up_at=stop_at)
        try:
            return (yield from fetch(call, Request.from_json))
        except InvalidInputError as error:
            name = (error.param or "").partition(".")[0]
            too_large = error.status == 413
            if name in extras and name not in required:
                del extras[name]
            elif proposal.fallback and (name == "editable" or too_large):
                return (yield from _open(proposal.fallback, stop_at))
            elif error.code == "rule_error":  # the model chose the arguments, and can mend them
                return Ruling(None, f"Not run: {error}")
            elif name in ("call", "operation") or too_large:
                return Ruling(None, f"Not run: it could not be shown to a person ({error}).")
            else:
                raise


def _wait_for_all(
    proposals: Sequence[Proposal], opened: Sequence[Request | Ruling], stop_at: float | None
) -> Plan[list[Decision | Ruling]]:
    answerers = [proposal.on_question for proposal in proposals]
    waits = [_wait(*pair, stop_at) for pair in zip(opened, answerers, strict=True)]
    if any(answerers):  # a question on the last card must not wait for the first to close
        return (yield from in_turns(waits))
    closed = []
    for one in waits:
        closed.append((yield from one))
    return closed


def _wait(
    request: Request | Ruling, on_question: Answerer | None, stop_at: float | None
) -> Plan[Decision | Ruling]:
    if isinstance(request, Ruling):
        return request
    left = None if stop_at is None else max(stop_at - time.monotonic(), 0)
    try:
        decision = yield from wait(request, timeout=left, on_question=on_question)
    except ApprovalCancelledError as error:
        cancelled = f"Not run: the request for approval was {error.reason}"
        return Ruling(error.request, _UNANSWERED if error.expired else cancelled)
    except WaitTimeoutError as error:
        yield from _withdraw([request], "Nobody answered in time.")
        return Ruling(error.request, _UNANSWERED)
    return decision if decision.approved else Ruling(decision, _refusal_in(decision))


def _refusal_in(decision: Decision) -> str:
    """With the person's words whole, where `decision.summary` has only a quote of them."""
    who = decision.responded_by
    if decision.outcome.responder == "allowance":
        who = f"an allowance that {who} gave"
    if decision.lapsed:
        return f"Not run: {who} approved it, but the approval is {decision.lapsed}. Ask again."
    if decision.verdict == "replied":
        return f"Not run: {who} did not approve it, and replied: {decision.text}"
    if decision.outcome.responder == "rule":
        return f"Not run: it was {decision.summary}"
    if who is None:
        return _UNANSWERED
    did = "denied it" if decision.verdict == "denied" else f"chose {decision.outcome.label}"
    return f"Not run: {who} {did}" + (f", and said: {decision.note}" if decision.note else ".")


def _claim_all(
    proposals: Sequence[Proposal], closed: Sequence[Decision | Ruling]
) -> Plan[list[Ruling]]:
    """In order: of two processes with one saved state, the loser of the first claim takes none."""
    rulings: list[Ruling] = []
    try:
        for proposal, end in zip(proposals, closed, strict=True):
            rulings.append(end if isinstance(end, Ruling) else (yield from _claim(proposal, end)))
    except GeneratorExit:
        raise
    except BaseException:
        for ruling in rulings:
            yield from report(ruling, False, NEVER_STARTED)
        raise
    return rulings


def _claim(proposal: Proposal, decision: Decision) -> Plan[Ruling]:
    call, edited = proposal.call, decision.values if decision.edited else None
    if call and edited is not None:
        call = {**call, "arguments": edited}
    try:
        claimed = yield from claim(decision, proposal.operation, call=call)
    except ConflictError as error:
        if error.code == "already_claimed":
            raise AlreadyResumedError((yield from get(decision))) from None
        return Ruling(decision, f"Not run: {error.message}")
    return Ruling(claimed, edited=edited)


def _withdraw(cards: Sequence[Request | Ruling], reason: str) -> Plan[None]:
    give_up_at = time.monotonic() + WITHDRAW_SECONDS
    for card in cards:
        if isinstance(card, Ruling):
            continue
        path = f"{request_path(card)}/cancel"
        try:
            with suppress(ConflictError):  # it has closed meanwhile
                yield Call("POST", path, {"reason": reason}, give_up_at=give_up_at)
        except SaysoError as error:
            log.warning("Could not withdraw %s: %s", card.hitl_id, error)
