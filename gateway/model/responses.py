"""Answers: a draft, the response that is sent, votes and advice, and the outcome."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field

from gateway.model.capabilities import MOST_CAPABILITIES, Granted, Hours, Share
from gateway.model.json_model import JsonModel, LongText, Maybe, Remark, Time, item_limit
from gateway.model.payload import MOST_CHOICES


class Verdict(StrEnum):
    APPROVED = "approved"
    APPROVED_PART = "approved_part"
    DENIED = "denied"
    ANSWERED = "answered"
    REPLIED = "replied"
    SUBMITTED = "submitted"
    SIGNED_IN = "signed_in"
    SIGN_IN_FAILED = "sign_in_failed"
    CLOSED = "closed"
    EXPIRED = "expired"

    @property
    def in_words(self) -> str:
        return self.replace("_", " ").capitalize()


APPROVING = (Verdict.APPROVED, Verdict.APPROVED_PART)


class Responder(StrEnum):
    PERSON = "person"
    DASHBOARD = "dashboard"
    BOSS = "boss"
    AGENT = "agent"
    OTHER = "other"
    ASSISTANT = "assistant"  # a model that holds a person's key
    REMEMBERED = "remembered"  # a grant repeated a person's earlier approval
    ALLOWANCE = "allowance"  # an owner had approved its whole class in advance
    RULE = "rule"  # one of the operator's rules denied it
    BEST_JUDGMENT = "best_judgment"  # a clarification's fallback values were used


# Nobody spent time on these answers, so they say nothing of how long an answer takes.
AUTOMATIC_RESPONDERS = (
    Responder.RULE,
    Responder.REMEMBERED,
    Responder.ALLOWANCE,
    Responder.BEST_JUDGMENT,
)


class Answer(JsonModel):
    """The answer to one question: `selected` or `text`."""

    selected: Maybe[Annotated[tuple[str, ...], item_limit(MOST_CHOICES)]] = None
    text: Maybe[LongText] = None


class Response(JsonModel):
    """Exactly one of `actionId`, `customReply` and `answers`, or for an input `data` alone."""

    action_id: Maybe[str] = None
    custom_reply: Maybe[LongText] = None
    answers: Maybe[Annotated[tuple[Answer, ...], item_limit(None)]] = None
    note: Maybe[Remark] = None
    data: Maybe[dict[str, Any]] = None
    confidence: Maybe[Annotated[float, Field(ge=0, le=1, strict=True)]] = None
    rationale: Maybe[Remark] = None
    capabilities: Maybe[Annotated[tuple[str, ...], item_limit(MOST_CAPABILITIES)]] = None
    life_hours: Maybe[Hours] = None


class Filling(JsonModel):
    """A form that is being filled in one field at a time."""

    checksum: str = Field(alias="seal")  # of the values that it began from. Stored as `seal`
    values: dict[str, Any]
    at: int  # the position of the field being asked for; past the last is the summary
    reached: int  # the furthest position so far


class Draft(JsonModel):
    """How far one person has got with a card that takes several steps."""

    answers: tuple[Answer, ...] = ()
    ticked: tuple[str, ...] = ()
    filling: Maybe[Filling] = None
    withheld: tuple[str, ...] = ()  # the capabilities that they unticked
    life_hours: Maybe[Hours] = None

    @property
    def step(self) -> int:
        return len(self.answers)


class Outcome(JsonModel):
    verdict: Verdict
    label: str
    quote: str | None = None
    responder: Responder | None = None  # None: the gateway closed it
    timed_out: bool = False
    approved: Maybe[Share] = None  # of a grant request or a review that was approved in part
    granted: Maybe[Granted] = None
    grant_id: Maybe[str] = None  # the grant that this answer made, or that gave this answer


class _Opinion(JsonModel):
    by: str
    name: Maybe[str] = None  # an agent's name, which reads better on a card than its id
    via: Maybe[str] = None  # the webhook that vouched for this person
    stands_in_for: Maybe[tuple[str, ...]] = None  # those who were away, if this is their backup
    tier: int | None  # None during a parent's head start
    at: Time
    confidence: Maybe[float] = None
    rationale: Maybe[str] = None


class Vote(_Opinion):
    """A machine's vote, or one person's approval of several."""

    response: Response

    @property
    def counts_for(self) -> set[str]:
        return {self.by, *(self.stands_in_for or ())}


class Advice(_Opinion):
    """An answer too unsure to count, or what was said on passing the request on."""

    escalated: bool = False
    reason: Maybe[str] = None
    advice: Maybe[str] = None
    response: Maybe[Response] = None


class Handover(JsonModel):
    """What someone says on passing a request on. `advice` is text, or the answer they lean to."""

    reason: Remark | None = None
    advice: Remark | Response | None = None


class VotesAndAdvice(JsonModel):
    votes: tuple[Vote, ...] = ()
    advice: tuple[Advice, ...] = ()
    cleared: tuple[Vote, ...] = ()  # approvals that no longer count; their tokens stay spent
    edit: Maybe[Vote] = None  # the last that changed its rule. It outlasts its approval
    restored: bool = False  # it was open in a backup, and what was said after that is lost

    def in_tier(self, tier: int | None) -> list[Vote | Advice]:
        opinions: list[Vote | Advice] = [*self.votes, *self.advice, *self.cleared]
        return [opinion for opinion in opinions if opinion.tier == tier]


NO_VOTES_OR_ADVICE = VotesAndAdvice()
