"""A stored request. What was asked, by whom and under which rules is fixed when it opens.

The one exception is the risk of a request that names capabilities, which follows the policy while
the request is pending.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from pydantic import Field

from gateway.model.actors import Ancestor
from gateway.model.asks import Link
from gateway.model.clock import after
from gateway.model.comments import Comment
from gateway.model.json_model import JsonModel, Maybe, Time
from gateway.model.payload import Payload
from gateway.model.responses import NO_VOTES_OR_ADVICE, Outcome, Response, Verdict, VotesAndAdvice
from gateway.model.risk import Risk
from gateway.model.routes import Audience, Stage

# The one kind whose yes is used once, by a claim. It is named here as the kinds import this file.
CLAIMABLE_KIND = "approval"


class Status(StrEnum):
    PENDING = "pending"
    ANSWERED = "answered"
    CANCELLED = "cancelled"
    EXPIRED = "expired"


class Verb(StrEnum):
    APPROVE = "approve"
    DENY = "deny"
    ANSWER = "answer"
    EDIT = "edit"
    REPLY = "reply"
    COMMENT = "comment"
    CANCEL = "cancel"
    ESCALATE = "escalate"
    REASSIGN = "reassign"
    COMPLETE = "complete"  # reporting how a sign-in ended


class DeliveryState(StrEnum):
    HELD = "held"
    QUEUED = "queued"
    DELIVERED = "delivered"
    UNDELIVERABLE = "undeliverable"
    INBOX_ONLY = "inbox_only"


class Context(JsonModel):
    """Who asked, and where."""

    asked_by: str
    blocking: bool
    agent_id: Maybe[str] = None
    agent_name: Maybe[str] = None
    role: Maybe[str] = None
    task: Maybe[str] = None
    lineage: Maybe[tuple[Ancestor, ...]] = None
    session_id: Maybe[str] = None
    run_id: Maybe[str] = None
    producer: Maybe[str] = None
    feature: Maybe[str] = None
    entity: Maybe[str] = None
    links: Maybe[tuple[Link, ...]] = None
    chat: Maybe[str] = None
    addressee: Maybe[str] = None
    business: Maybe[bool] = None
    gate: Maybe[str] = None  # the gate that wrote the request. No asker can set it


class SupervisorScope(JsonModel):
    """A supervisor whose scope held the request when it opened."""

    name: str
    parent: Maybe[str] = None
    may_decide: bool  # False above its `maxRisk`


class Cadence(JsonModel):
    every_ms: int
    most: int  # under each card, so each tier starts again from none


class Reminder(JsonModel):
    """The reminders under one card."""

    sent: int = 0
    next_at: Time | None  # None: one is on its way, or there will be no more


class Reminders(JsonModel):
    """The reminders under the current tier's cards, by card id."""

    by_copy: dict[str, Reminder]

    @property
    def next_at(self) -> Time | None:
        return min((each.next_at for each in self.by_copy.values() if each.next_at), default=None)


NO_REMINDERS = Reminders(by_copy={})


class Chosen(JsonModel):
    """What the asker itself set, before any floor. It is kept only for replaying the request."""

    route: Maybe[str] = None
    risk: Maybe[Risk] = None
    approvals_needed: Maybe[int] = None


class OwnRoute(JsonModel):
    route: Maybe[str] = None
    approvals_needed: int


class OwnRules(JsonModel):
    """What the asker set or is held to under any of the operator's rules. An edit keeps it."""

    risk: Risk
    approvals_needed: int
    with_no_rule: OwnRoute
    under_floors: OwnRoute  # under a rule that names nobody


class Rules(JsonModel):
    """Resolved when the request opens. Whom its tiers name then follows the config."""

    owner: str  # the name of the key behind the asker, or `hook:<name>`
    credential: str  # the actor that asked
    risk: Risk
    human_only: bool
    owners_only: bool
    stages: tuple[Stage, ...]
    tree: Maybe[str] = None
    agent_path: tuple[str, ...] = ()  # the ids from the root agent down to the asker
    default_response: Maybe[Response] = None
    consequence: Maybe[str] = None
    callback: Maybe[str] = None
    route: Maybe[str] = None
    rule: Maybe[str] = None  # the name of the operator's rule that governs it
    condition_digest: Maybe[str] = None  # by which that rule is found again if it is renamed
    keep_ms: Maybe[int] = None  # how long that rule keeps it once it has closed
    routed_by_rule: bool = False  # that rule chose its tiers
    rule_is_gone: bool = False  # the config has lost that rule, or the rule has lost its tiers
    denial: Maybe[str] = None  # the reason, if that rule denies it
    risk_before_rule: Maybe[Risk] = None  # what conditions see, if a rule has raised `risk`
    own: Maybe[OwnRules] = None  # only if its values can be edited
    supervisors: tuple[SupervisorScope, ...] = ()
    started_by: tuple[str, ...] = ()  # supervisors that may never answer it
    approvals_needed: int = 1
    chosen: Maybe[Chosen] = None  # None if a version that had no `rules` stored it
    not_by: tuple[str, ...] = ()  # people's names, and aliases that nobody had
    not_by_aliases: tuple[str, ...] = ()  # every alias that was given, such as `github:p-one`
    not_by_credentials: tuple[str, ...] = ()  # by which those people are found if they are renamed
    operation_digest: str = ""  # keyed, and taken before redaction
    call_digest: Maybe[str] = None  # the same, of the call as it was asked
    will_claim: bool = False
    claim_within_ms: Maybe[int] = None
    cadence: Maybe[Cadence] = None  # of its reminders
    least_risk: Maybe[Risk] = None  # set if `risk` follows the capability policy while pending
    remembers: Maybe[str] = None  # a keyed digest, the same for approvals that count as one

    @property
    def remembered_as(self) -> str | None:
        """With the risk as it now stands, which the capability policy can raise at any time."""
        return f"{self.remembers} at {self.risk}" if self.remembers else None

    @property
    def is_routed(self) -> bool:
        """False if it has only the one tier of the owners, the addressee and supervisors."""
        return self.route is not None or self.routed_by_rule or any(it.pinned for it in self.stages)

    @property
    def first_tier(self) -> int:
        """The index of the first stage after any parent's head start."""
        return int(self.stages[0].audience is Audience.PARENT)


class Resolution(JsonModel):
    status: Status
    at: Time
    outcome: Outcome
    response: Maybe[Response] = None
    by: Maybe[str] = None
    by_name: Maybe[str] = None  # for a card: an agent's name, or all who approved
    stands_in_for: Maybe[tuple[str, ...]] = None  # those who were away, if `by` is their backup
    surface: Maybe[str] = None


class ClaimState(StrEnum):
    """An approval leaves `unclaimed` once, and for good."""

    UNCLAIMED = "unclaimed"
    CLAIMED = "claimed"
    VOIDED = "voided"
    STALE = "stale"


LAPSED = (ClaimState.VOIDED, ClaimState.STALE)


class Claim(JsonModel):
    state: ClaimState
    at: Maybe[Time] = None  # when it left `unclaimed`
    by: Maybe[str] = None
    restored: Maybe[bool] = None  # a restore voided it, and not a newer version
    stale_at: Maybe[Time] = None  # only while it is unclaimed
    expected: Maybe[bool] = None  # it is unclaimed, and its asker said that it would claim


class Result(JsonModel):
    ok: bool
    summary: Maybe[str] = None
    unknown: Maybe[bool] = None  # a gate called the tool, and never heard how that went
    at: Time
    by: str


class FollowUp(JsonModel):
    claim: Maybe[Claim] = None
    result: Maybe[Result] = None
    superseded_by: Maybe[str] = None
    # Stands for the last claim or result, so that a caller who lost the reply can repeat it.
    repeat_digest: Maybe[str] = Field(default=None, alias="receipt")  # its stored name


NO_FOLLOW_UP = FollowUp()


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    kind: str
    payload: Payload
    context: Context
    rules: Rules
    created_at: datetime
    expires_at: datetime | None
    stage: int = 0
    stage_ends_at: datetime | None = None
    deliver_at: datetime | None = None
    delivery: DeliveryState = DeliveryState.INBOX_ONLY
    votes_and_advice: VotesAndAdvice = NO_VOTES_OR_ADVICE
    comments: tuple[Comment, ...] = ()
    reminders: Reminders = NO_REMINDERS
    resolution: Resolution | None = None
    follow_up: FollowUp = NO_FOLLOW_UP
    stuck: bool = False
    seq: int = 0  # the order of creation, given by the store

    @property
    def pending(self) -> bool:
        return self.resolution is None

    @property
    def status(self) -> Status:
        return self.resolution.status if self.resolution else Status.PENDING

    @property
    def response(self) -> Response | None:
        """The answer that closed it, if one did."""
        return self.resolution.response if self.resolution else None

    @property
    def audience(self) -> Audience:
        return self.rules.stages[self.stage].audience

    @property
    def tier(self) -> int | None:
        """Counted from 0. None during a parent's head start."""
        return None if self.audience is Audience.PARENT else self.stage - self.rules.first_tier

    @property
    def decided_by_someone(self) -> bool:
        return self.resolution is not None and self.resolution.by is not None

    @property
    def claim(self) -> Claim | None:
        """Whether the approval has been used. None for a request that is not an approved one."""
        resolution = self.resolution
        if self.kind != CLAIMABLE_KIND or resolution is None:
            return None
        if resolution.outcome.verdict != Verdict.APPROVED:
            return None
        stale_at = after(resolution.at, self.rules.claim_within_ms)
        expected = True if self.rules.will_claim or stale_at else None
        unclaimed = Claim(state=ClaimState.UNCLAIMED, stale_at=stale_at, expected=expected)
        return self.follow_up.claim or unclaimed

    @property
    def lapsed(self) -> ClaimState | None:
        """Why its approval can never be used, if it cannot."""
        claim = self.claim
        return claim.state if claim and claim.state in LAPSED else None

    @property
    def approved(self) -> bool:
        """Whether it is a yes: approved whole, and neither voided nor stale."""
        verdict = self.resolution.outcome.verdict if self.resolution else None
        return verdict is Verdict.APPROVED and not self.lapsed

    def as_of(self, now: datetime) -> "Request":
        """An approval is stale from its deadline on, however late the sweep stores that."""
        claim = self.claim
        if claim is None or claim.stale_at is None or now < claim.stale_at:
            return self
        stale = Claim(state=ClaimState.STALE, at=claim.stale_at)
        return replace(self, follow_up=self.follow_up.model_copy(update={"claim": stale}))

    @property
    def due_at(self) -> datetime | None:
        """When time alone next changes this request."""
        if self.resolution:
            return claim.stale_at if (claim := self.claim) else None
        moments = (self.expires_at, self.stage_ends_at, self.reminders.next_at)
        return min(filter(None, moments), default=None)
