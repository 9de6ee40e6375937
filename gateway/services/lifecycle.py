"""The one state machine. A request goes from stage to stage, and closes once.

Every function here takes a request that this transaction has locked, and returns it as it
now stands.
"""

from dataclasses import replace

from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import NotFoundError
from gateway.model.events import Step, StepType
from gateway.model.requests import Audience, Closure, DeliveryState, Request
from gateway.rules import closures
from gateway.services import posting
from gateway.services.ledger import Ledger
from gateway.store.requests import Idempotency


def no_such_request(request_id: str) -> NotFoundError:
    return NotFoundError(f"There is no request {request_id!r} that this credential may read.")


def begin(
    ledger: Ledger, request: Request, asker: Actor, idempotency: Idempotency | None
) -> Request:
    request = _at_stage(ledger, request, request.stage)
    ledger.tx.requests.add(request, idempotency)
    ledger.note(request, StepType.REQUESTED, asker)
    return _announce(ledger, request)


def take(ledger: Ledger, request_id: str) -> Request:
    """Lock a request, and first do what time has done to it: a late sweep admits no late answer."""
    request = ledger.tx.requests.lock(request_id)
    if request is None:
        raise no_such_request(request_id)
    return catch_up(ledger, request)


def catch_up(ledger: Ledger, request: Request) -> Request:
    # Waiting for the lock took time, which counts against the deadline.
    ledger.now = clock.now()
    if request.due_at is None or ledger.now < request.due_at:
        return request
    if closure := closures.by_deadline(request, ledger.now):
        return close(ledger, request, closure)
    ledger.note(request, StepType.RELEASED)
    return advance(ledger, request)


def advance(ledger: Ledger, request: Request) -> Request:
    """Put the request to its next audience."""
    deliver_at = min(request.deliver_at, ledger.now) if request.deliver_at else None
    request = _at_stage(ledger, replace(request, deliver_at=deliver_at), request.stage + 1)
    ledger.tx.requests.save(request)
    return _announce(ledger, request)


def close(ledger: Ledger, request: Request, closure: Closure) -> Request:
    request = replace(request, closure=closure, stage_ends_at=None)
    ledger.tx.requests.save(request)
    ledger.tx.requests.count_pending(request.rules.owner, -1)
    detail = {"verdict": closure.outcome.verdict.value}
    step = Step(StepType(closure.status.value), closure.at, closure.by, closure.surface, detail)
    ledger.record(request, step)
    posting.redraw_all(ledger, request)
    return request


def _at_stage(ledger: Ledger, request: Request, stage: int) -> Request:
    ends_at = clock.after(ledger.now, request.rules.stages[stage].lasts_ms)
    request = replace(request, stage=stage, stage_ends_at=ends_at)
    if request.audience is Audience.PARENT:
        return replace(request, delivery=DeliveryState.HELD, deliver_at=ends_at)
    has_a_chat = bool(posting.placement(ledger, request).destinations())
    return replace(
        request, delivery=DeliveryState.QUEUED if has_a_chat else DeliveryState.INBOX_ONLY
    )


def _announce(ledger: Ledger, request: Request) -> Request:
    if request.delivery is DeliveryState.HELD:
        ledger.note(request, StepType.HELD, parent=request.rules.agent_path[-2])
    elif request.delivery is DeliveryState.QUEUED:
        posting.send_to(ledger, request, posting.placement(ledger, request).destinations())
    return request
