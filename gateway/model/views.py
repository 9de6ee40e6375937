"""A request as callers see it."""

from typing import Any

from gateway.model.capabilities import GrantTerms
from gateway.model.chats import CopyState
from gateway.model.comments import CommentRow
from gateway.model.events import StepType
from gateway.model.jobs import JobKind
from gateway.model.json_model import JsonModel, Maybe, Time
from gateway.model.payload import Payload
from gateway.model.requests import Claim, Context, DeliveryState, Result, Status, Verb
from gateway.model.responses import Advice, Outcome, Response, Vote
from gateway.model.risk import Risk


class Expiry(JsonModel):
    at: Time
    consequence: Maybe[str] = None


class Approvals(JsonModel):
    needed: int
    by: tuple[str, ...]


class Edited(JsonModel):
    by: str
    values: dict[str, Any]  # all of them, as they now stand
    changed: tuple[str, ...]  # the names of those that differ from what was asked


class Row(JsonModel):
    hitl_id: str
    kind: str
    request_kind: str
    request_status: Status
    risk: Risk
    human_only: bool
    payload: Payload
    context: Context
    created_at: Time
    deliver_at: Time | None
    decided_at: Time | None
    response: Response | None
    responded_by: str | None
    outcome: Outcome | None
    approved: bool  # the verdict is `approved`, and the approval is neither voided nor stale
    edited: Edited | None
    expiry: Expiry | None
    allows: tuple[Verb, ...]
    bulkable: bool
    stuck: bool
    rule: str | None  # the operator's rule that governs it
    route: str | None
    tier: int | None
    votes: tuple[Vote, ...]
    advice: tuple[Advice, ...]
    comments: tuple[CommentRow, ...]
    approvals: Approvals | None  # null unless several approvals are needed
    not_by: tuple[str, ...]
    claim: Claim | None
    result: Result | None
    supersedes: str | None
    superseded_by: str | None
    input_used: Maybe[str] = None  # a clarification's values, for its addressee and owners
    grant_terms: GrantTerms | None


class CopyRow(JsonModel):
    chat: str
    state: CopyState
    message_id: str | None
    attempts: int
    last_error: str | None
    withdrawn: bool
    folded: bool


class Delivery(JsonModel):
    state: DeliveryState
    attempts: int
    last_error: str | None
    reason: str | None
    copies: tuple[CopyRow, ...]


class StepRow(JsonModel):
    type: StepType
    at: Time
    by: str | None
    surface: str | None
    detail: dict[str, Any]


class Failure(JsonModel):
    """A hook's fire or a callback that has failed. Its error is for the operator alone."""

    kind: JobKind
    name: str
    delivery_id: str
    attempts: int
    given_up: bool  # or else it is being retried


class FullRow(Row):
    delivery: Delivery
    failures: tuple[Failure, ...]
    timeline: tuple[StepRow, ...]
