"""What is answered, and what it comes to."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field

from gateway.model.payload import MOST_CHOICES
from gateway.model.wire import LongText, Maybe, Remark, Wire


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


class Responder(StrEnum):
    PERSON = "person"
    DASHBOARD = "dashboard"
    BOSS = "boss"
    AGENT = "agent"
    OTHER = "other"


class Answer(Wire):
    """The answer to one question: `selected` or `text`."""

    selected: Maybe[Annotated[tuple[str, ...], Field(max_length=MOST_CHOICES)]] = None
    text: Maybe[LongText] = None


class Response(Wire):
    """Exactly one of `actionId`, `customReply` and `answers`."""

    action_id: Maybe[str] = None
    custom_reply: Maybe[LongText] = None
    answers: Maybe[tuple[Answer, ...]] = None
    note: Maybe[Remark] = None
    data: Maybe[dict[str, Any]] = None
    confidence: Maybe[Annotated[float, Field(ge=0, le=1, strict=True)]] = None
    rationale: Maybe[Remark] = None


class Draft(Wire):
    """How far one person has got with a card that takes several steps."""

    answers: tuple[Answer, ...] = ()
    ticked: tuple[str, ...] = ()

    @property
    def step(self) -> int:
        return len(self.answers)


class Outcome(Wire):
    verdict: Verdict
    label: str
    quote: str | None = None
    responder: Responder | None = None  # None: the gateway closed it
    timed_out: bool = False
