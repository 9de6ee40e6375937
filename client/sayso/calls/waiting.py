"""Waiting for a request to close, for as long as that takes."""

import math
import time
from dataclasses import replace

from sayso.calls.comments import try_to_answer
from sayso.calls.queue import request_path
from sayso.errors import ApprovalCancelledError, WaitTimeoutError
from sayso.exchange import log
from sayso.fields import Answerer, Watcher
from sayso.plans import Call, Plan, fetch
from sayso.results import Decision, Request

# Under the minute after which common proxies drop a silent connection.
HOLD_SECONDS = 50
SHORTEST_HOLD_SECONDS = 0.5
# A gateway that is shutting down returns every call at once.
SHORTEST_ROUND_SECONDS = 0.25
# How long past its deadline a request is still looked for while the gateway is away.
GRACE_SECONDS = 60


def wait(
    request: Request | str,
    *,
    timeout: float | None = None,
    on_update: Watcher | None = None,
    on_question: Answerer | None = None,
) -> Plan[Decision]:
    """Wait for the decision, through restarts of the gateway. It never withdraws the request.

    Raises `ApprovalCancelledError` on cancel or expiry, and `WaitTimeoutError` if `timeout`
    seconds pass first. `on_update` is given the request each time it is read. `on_question` is
    given each open question once, and what it returns goes under the card.
    """
    began = time.monotonic()
    stop_at = math.inf if timeout is None else began + timeout
    call = Call("GET", request_path(request), give_up_at=stop_at)
    was_undeliverable, comments_seen = False, 0
    while True:
        asked_at = time.monotonic()
        current = yield from fetch(call, Request.from_json)
        if on_update:
            on_update(current)
        if not current.pending:
            return _decision_of(current)
        was_undeliverable = _warn_if_undeliverable(current, was_undeliverable)
        if time.monotonic() >= stop_at:
            raise WaitTimeoutError(current)
        for question in current.open_questions:
            if on_question and question.position >= comments_seen:
                yield from try_to_answer(question, on_question)
        now, comments_seen = time.monotonic(), len(current.comments)
        call = replace(
            call,
            params={"comments": comments_seen} if on_update or on_question else {},
            wait=round(min(_hold_for(current, now - began), max(stop_at - now, 0)), 3),
            delay=max(asked_at + SHORTEST_ROUND_SECONDS - now, 0) if call.wait else 0,
            give_up_at=min(stop_at, now + _seconds_left(current) + GRACE_SECONDS),
        )


def _decision_of(closed: Request) -> Decision:
    # Only a rule denies a question or a form, and its asker has no answer to read.
    is_refused = closed.verdict == "denied" and closed.kind in ("question", "input")
    if closed.status != "answered" or is_refused:
        raise ApprovalCancelledError(closed)
    return Decision.from_json(closed.raw)


def _warn_if_undeliverable(request: Request, already_warned: bool) -> bool:
    if request.delivery is None or request.delivery.state != "undeliverable":
        return False
    if not already_warned:
        log.warning(
            "The card for %s is undeliverable (%r). It can still be answered in the web inbox.",
            request.hitl_id,
            request.delivery.last_error,
        )
    return True


def _hold_for(request: Request, waited: float) -> float:
    if request.delivery is None or request.delivery.state != "queued":
        return HOLD_SECONDS
    # A card that turns undeliverable between two calls wakes neither. That is likeliest just
    # after it opens, so the holds start short and double.
    return min(max(waited, SHORTEST_HOLD_SECONDS), HOLD_SECONDS)


def _seconds_left(request: Request) -> float:
    if request.expires_at is None:
        return math.inf
    return max(request.expires_at.timestamp() - time.time(), 0)
