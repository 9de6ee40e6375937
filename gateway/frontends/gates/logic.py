"""The request that a gate writes for a call, and where a held call stands."""

from collections.abc import Callable
from datetime import datetime, timedelta
from enum import Enum, auto

from gateway.core.logic.edits import current_call
from gateway.frontends.gates.model import CallState, Definition, HeldCall
from gateway.infra.forms.schemas import load_schema
from gateway.infra.text.wording import Words
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError
from gateway.model.payload import Call, Editable
from gateway.model.requests import CLAIMABLE_KIND, ClaimState, Request

# A yes is for the work in hand. It must not let the same call through on another day.
APPROVAL_LASTS = timedelta(hours=1)
OUTCOME_KEPT_FOR = timedelta(hours=24)

_MOST_FAULTS = 5


class Standing(Enum):
    UNDECIDED = auto()
    APPROVED = auto()  # and nothing has run
    RUNNING = auto()
    SETTLED = auto()  # it has its outcome, whether or not the tool ran


def standing_of(held: HeldCall, request: Request) -> Standing:
    if request.pending:
        return Standing.UNDECIDED
    if held.state is CallState.RUNNING:
        return Standing.RUNNING
    is_unclaimed = request.claim is not None and request.claim.state is ClaimState.UNCLAIMED
    return Standing.APPROVED if is_unclaimed else Standing.SETTLED


def is_abandoned(held: HeldCall, now: datetime, has_gone: Callable[[int], bool]) -> bool:
    """Whether the replica that was running it, or sending its outcome, will never finish."""
    if held.replica is None or held.busy_until is None:
        return False
    return held.busy_until <= now or has_gone(held.replica)


def is_over(held: HeldCall, request: Request, now: datetime) -> bool:
    """Whether the same call, if it is sent now, is a new one."""
    if held.state is CallState.COLLECTED or request.lapsed is ClaimState.STALE:
        return True
    resolution = request.resolution
    did_not_run = resolution is not None and request.claim is None
    return bool(resolution and did_not_run and resolution.at + OUTCOME_KEPT_FOR <= now)


def doubt_left_by(held: HeldCall, request: Request) -> str | None:
    """The request of a run that may have happened unseen, until a later one has had its result."""
    result, claim = request.follow_up.result, request.claim
    if (result and result.unknown) or (claim and claim.restored):
        return request.id
    return None if result and result.ok else held.in_doubt


def approved_call(request: Request, sent: Call) -> Call:
    """A stored call has its secrets redacted, unless it can be edited, and then it has none."""
    return (current_call(request) if request.payload.editable else None) or sent


def check_arguments(call: Call, tool: Definition) -> None:
    """Many servers read "true" as true, which would slip past a rule that compares it."""
    try:
        schema = load_schema(tool.listed["inputSchema"])
    except InvalidInputError:
        return  # its schema is beyond us, so that is left to the server
    if faults := schema.faults(call.arguments):
        listed = " ".join(map(str, faults[:_MOST_FAULTS]))
        raise InvalidInputError(f"The arguments do not fit the tool's schema. {listed}")


def ask_for(gate: str, call: Call, in_doubt: str | None, say: Words) -> Ask:
    return Ask(
        kind=CLAIMABLE_KIND,
        title=say("gates.card_title", tool=call.name, gate=gate),
        message=say("gates.card_in_doubt", earlier=in_doubt) if in_doubt else None,
        call=call,
        blocking=True,
        answers_questions=True,
        will_claim=True,
        claim_within_ms=APPROVAL_LASTS // timedelta(milliseconds=1),
    )


def as_editable(ask: Ask, tool: Definition) -> Ask:
    schema = tool.listed["inputSchema"]
    if not schema.get("properties"):
        return ask
    return ask.model_copy(update={"editable": Editable.model_validate({"schema": schema})})
