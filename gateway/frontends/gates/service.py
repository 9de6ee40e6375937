"""Each change to a held call, as one transaction. `holding.py` says when each is made."""

import json
from dataclasses import dataclass, replace
from datetime import timedelta

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.signals import request_topic
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.agents.service import check_still_running
from gateway.features.claims.logic import NewClaim
from gateway.features.claims.service import apply_claim, apply_result, note_refused_claim
from gateway.features.rules.logic import facts_of, governing_rule
from gateway.flows.open_request import SentApproval, sent_approval, store_request
from gateway.flows.prepare_request import prepare_request
from gateway.frontends.gates.logic import (
    OUTCOME_KEPT_FOR,
    Standing,
    approved_call,
    as_editable,
    ask_for,
    check_arguments,
    doubt_left_by,
    standing_of,
)
from gateway.frontends.gates.model import CallState, Definition, HeldCall, Json
from gateway.frontends.gates.sql import HeldCalls
from gateway.model import clock
from gateway.model.actors import AgentActor, Asker
from gateway.model.errors import InvalidInputError, NotApprovedError
from gateway.model.gates import Gate, gate_actor
from gateway.model.payload import Call
from gateway.model.requests import Request, Result

# Time for a living replica to store what it has done, after which it is taken for dead.
_TIME_TO_STORE = timedelta(seconds=30)
# For others who were waiting on the same call to read its result too.
_KEPT_AFTER_COLLECTION = timedelta(minutes=2)


@dataclass(frozen=True, slots=True)
class Stored:
    held: HeldCall
    request: Request

    @property
    def standing(self) -> Standing:
        return standing_of(self.held, self.request)


@dataclass(frozen=True, slots=True)
class NewCall:
    asker: Asker
    request: Request
    in_doubt: str | None
    for_allowances: SentApproval | None


@dataclass(frozen=True, slots=True)
class Ending:
    """How a claimed call ended. With no result, the outcome is unknown."""

    result: Json | None
    summary: str | None  # for the card


def read_call(tables: Tables, request_id: str) -> Stored:
    if stored := _with_its_request(tables, HeldCalls(tables.db).get(request_id)):
        return stored
    raise lifecycle.no_such_request(request_id)


def find_call(tables: Tables, digest: str) -> Stored | None:
    return _with_its_request(tables, HeldCalls(tables.db).by_digest(digest))


def prepare_call(
    ctx: AppContext, asker: Asker, gate: Gate, tool: Definition, call: Call, last: Stored | None
) -> NewCall:
    """`last` is the same call, made earlier. If that may have run, no allowance repeats it."""
    check_arguments(call, tool)
    in_doubt = doubt_left_by(last.held, last.request) if last else None
    agent = asker.agent if isinstance(asker, AgentActor) else None
    ask = ask_for(gate.name, call, in_doubt, ctx.say)
    try:
        request = prepare_request(ctx, asker, agent, as_editable(ask, tool), gate=gate.name)
    except InvalidInputError:  # its schema is beyond a form, or an argument looks like a secret
        request = prepare_request(ctx, asker, agent, ask, gate=gate.name)
    return NewCall(asker, request, in_doubt, None if in_doubt else sent_approval(asker, agent, ask))


def open_call(txn: Transaction, digest: str, new: NewCall, last: Stored | None) -> str:
    """Returns the id of its request, or that of the same call if it has just come first."""
    calls = HeldCalls(txn.db)
    calls.lock_digest(digest)
    latest = calls.by_digest(digest)
    if latest and not (last and last.request.id == latest.request_id):
        return latest.request_id
    request = store_request(txn, new.request, new.asker, None, new.for_allowances).request
    calls.add(HeldCall(request.id, in_doubt=new.in_doubt), digest)
    return request.id


def claim_call(
    txn: Transaction, request_id: str, asker: Asker, sent: Call, gate: Gate, replica: int
) -> Call | None:
    """The call that this replica must now make. None if it is not there to be claimed."""
    stored = _lock(txn, request_id)
    if stored.standing is not Standing.APPROVED:
        return None
    if isinstance(asker, AgentActor):
        check_still_running(txn, asker.agent)
    call = approved_call(stored.request, sent)
    try:
        _refuse_if_now_denied(txn, stored.request, call)
        apply_claim(txn, stored.request, None, NewClaim(call=call))
    except NotApprovedError:  # it can never be used, so the same call must be a new one
        until = txn.now + _KEPT_AFTER_COLLECTION
        _save(txn, replace(stored.held, state=CallState.COLLECTED, expires_at=until))
        raise
    until = txn.now + timedelta(seconds=gate.timeout_seconds) + _TIME_TO_STORE
    _save(txn, replace(stored.held, state=CallState.RUNNING, replica=replica, busy_until=until))
    return call


def _refuse_if_now_denied(txn: Transaction, request: Request, call: Call) -> None:
    """An approval may wait an hour for its caller, and a rule saved meanwhile must stop it."""
    rule = governing_rule(facts_of(request, txn.config, call.arguments), txn.config)
    if rule and rule.deny:
        refusal = NotApprovedError(f"The rule {rule.name} now denies it: {rule.deny}")
        note_refused_claim(txn, request, None, refusal)
        raise refusal


def end_call(txn: Transaction, request_id: str, ending: Ending) -> None:
    """The first ending stands, so a replica that was taken for dead changes nothing."""
    stored = _lock(txn, request_id)
    if stored.standing is not Standing.RUNNING:
        return
    if ending.result is not None:
        HeldCalls(txn.db).keep_result(txn.cipher.encrypt(request_id, json.dumps(ending.result)))
    result = Result(
        ok=ending.result is not None and not ending.result.get("isError"),
        unknown=ending.result is None or None,
        summary=ending.summary,
        at=txn.now,
        by=gate_actor(stored.request.context.gate),
    )
    apply_result(txn, stored.request, None, result)
    _save(txn, replace(_at_rest(stored.held), expires_at=txn.now + OUTCOME_KEPT_FOR))


def note_comments_told(txn: Transaction, request_id: str, count: int) -> None:
    held = _lock(txn, request_id).held
    HeldCalls(txn.db).save(replace(held, comments_told=max(held.comments_told, count)))


def begin_sending(txn: Transaction, request_id: str, replica: int) -> None:
    """Its caller may repeat the call on purpose the moment it has the outcome, so this is first."""
    held = _lock(txn, request_id).held
    if held.state is not CallState.COLLECTED:
        until = txn.now + _TIME_TO_STORE
        _save(txn, replace(held, state=CallState.SENDING, replica=replica, busy_until=until))


def end_sending(txn: Transaction, request_id: str, has_arrived: bool) -> None:
    stored = _lock(txn, request_id)
    held = _at_rest(stored.held)
    if has_arrived:
        is_in_doubt = doubt_left_by(held, stored.request)
        kept_for = OUTCOME_KEPT_FOR if is_in_doubt else _KEPT_AFTER_COLLECTION
        _save(txn, replace(held, state=CallState.COLLECTED, expires_at=txn.now + kept_for))
    elif stored.held.state is CallState.SENDING:
        _save(txn, held)


def _with_its_request(tables: Tables, held: HeldCall | None) -> Stored | None:
    request = tables.requests.get(held.request_id) if held else None
    return Stored(held, request.as_of(clock.now())) if held and request else None


def _lock(txn: Transaction, request_id: str) -> Stored:
    request = lifecycle.lock_request(txn, request_id)
    held = HeldCalls(txn.db).get(request_id)
    if held is None:
        raise lifecycle.no_such_request(request_id)
    return Stored(held, request)


def _at_rest(held: HeldCall) -> HeldCall:
    return replace(held, state=CallState.WAITING, replica=None, busy_until=None)


def _save(txn: Transaction, held: HeldCall) -> None:
    HeldCalls(txn.db).save(held)
    txn.topics.add(request_topic(held.request_id))
