"""What happens to a request. Every step is on its timeline, and some are published as events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any


class EventName(StrEnum):
    REQUESTED = "hitl:requested"
    ESCALATED = "hitl:escalated"
    REASSIGNED = "hitl:reassigned"
    VOTED = "hitl:voted"
    COMMENTED = "hitl:commented"
    UNDELIVERABLE = "hitl:undeliverable"
    CHECKPOINT = "hitl:checkpoint"  # only for hooks, and of no request
    RESULT = "hitl:result"
    RESPONDED = "hitl:responded"


class StepType(StrEnum):
    REQUESTED = "requested"
    WAIVED = "waived"  # asked, but put to nobody: it was never pending
    HELD = "held"
    RELEASED = "released"
    ESCALATED = "escalated"
    REASSIGNED = "reassigned"
    EDITED = "edited"
    REROUTED = "rerouted"  # an edit has put it under another rule
    VOTED = "voted"
    APPROVAL_DROPPED = "approval_dropped"  # its giver may no longer approve
    OUT_OF_REACH = "out_of_reach"  # too few people are left to settle it
    WITHIN_REACH = "within_reach"
    ADVISED = "advised"
    COMMENTED = "commented"
    DELIVERED = "delivered"
    DELIVERY_REFUSED = "delivery_refused"
    UNDELIVERABLE = "undeliverable"
    REMINDED = "reminded"
    REFUSED = "refused"
    ANSWERED = "answered"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    CLAIMED = "claimed"
    RESULT = "result"
    SUPERSEDED = "superseded"
    RESTORED = "restored"  # it was open in the backup that the gateway was restored from
    VOIDED = "voided"
    STALE = "stale"
    GIVEN_UP = "given_up"  # a hook's fire
    DROPPED = "dropped"  # a hook's fire or a callback, which would have acted on a lapsed approval


PUBLISHED: Mapping[StepType, EventName] = {
    StepType.REQUESTED: EventName.REQUESTED,
    StepType.ESCALATED: EventName.ESCALATED,
    StepType.REROUTED: EventName.ESCALATED,
    StepType.REASSIGNED: EventName.REASSIGNED,
    StepType.VOTED: EventName.VOTED,
    StepType.COMMENTED: EventName.COMMENTED,
    StepType.UNDELIVERABLE: EventName.UNDELIVERABLE,
    StepType.ANSWERED: EventName.RESPONDED,
    StepType.CANCELLED: EventName.RESPONDED,
    StepType.EXPIRED: EventName.RESPONDED,
    StepType.RESULT: EventName.RESULT,
}

CLOSING_STEPS = frozenset({StepType.ANSWERED, StepType.CANCELLED, StepType.EXPIRED})

# An open page of the inbox is read again after any of these. A refusal changes nothing, and a
# caller can bring about any number of them.
SHOWN_LIVE = frozenset(StepType) - {StepType.REFUSED}

# The top-level names that an event's body can have: what hooks filter on and fill in.
EVENT_FIELDS = (
    "hitlId",
    "decision",
    "response",
    "respondedBy",
    "responder",
    "grantId",
    "kind",
    "producer",
    "agentId",
    "payload",
    "edited",
    "context",
    "tags",
    "askedBy",
    "risk",
    "rule",
    "route",
    "call",
    "title",
    "note",
    "reassignedBy",
    "to",
    "commentedBy",
    "text",
    "fromAsker",
    "question",
    "ok",
    "summary",
    "unknown",
    "checkpoint",
)


@dataclass(frozen=True, slots=True)
class Step:
    type: StepType
    at: datetime
    by: str | None = None  # None: the gateway itself
    surface: str | None = None
    detail: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Event:
    name: EventName
    body: Mapping[str, Any]  # JSON; a field with no value is absent
