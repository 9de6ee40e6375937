"""Sessions and their turns. A turn is one run of a role."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import ConfigDict, Field

from gateway.model.json_model import JsonModel, Maybe, Time

SESSION_ID_PREFIX = "ses_"
TURN_ID_PREFIX = "turn_"

AskKind = Literal["choice", "confirm", "free_text", "secret"]


class TurnStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    INPUT_REQUIRED = "input_required"
    FAILED = "failed"


class Session(JsonModel):
    """One agent's turns. Its chat, addressee and limits are those of that agent."""

    id: str
    origin: str  # the name of the `SessionSource` that opened it
    owner: str  # the same as its agent's owner
    role: str
    agent_id: str
    active_at: Time
    key: Maybe[str] = None  # its source finds it by this
    data: dict[str, Any] = Field(default_factory=dict)  # for its source's own use
    one_shot: bool = False  # nobody reads its reply, and nothing resumes it
    turns: int = 0
    # The turn that has its job or its process. No other starts until the session is released.
    current: Maybe[str] = None
    due_at: Maybe[Time] = None  # when to release it, if whatever runs that turn has not
    awaits: Maybe[str] = None  # the pending request whose answer starts the next turn


class Prompt(JsonModel):
    """What a turn starts from."""

    model_config = ConfigDict(extra="ignore")  # older rows have an empty `env` and `files`

    text: str
    recap: Maybe[str] = None  # what later turns' history shows in its place
    earlier: tuple[dict[str, str], ...] = ()  # history from before the session began
    event: Maybe[dict[str, Any]] = None
    data: dict[str, Any] = Field(default_factory=dict)  # for its source's own use
    idempotency_key: Maybe[str] = None  # unique among all turns, so it names the source and owner


class Asked(JsonModel):
    """The request that a turn ended on."""

    request_id: str
    text: str  # the question in words
    kind: Maybe[AskKind] = None  # None unless the turn asked with POST /v1/turn/ask or its tool
    abandoned: Maybe[str] = None  # the last message, once it was cancelled or has expired


class Turn(JsonModel):
    id: str
    session_id: str
    position: int  # counted from 1
    created_at: Time
    prompt: Prompt
    status: TurnStatus = TurnStatus.QUEUED
    answers: Maybe[str] = None  # the request whose answer started it
    voided: tuple[str, ...] = ()  # the requests that its message voided
    by_webhook: bool = False
    output: str = ""
    error: Maybe[str] = None  # one sentence: why it failed, or why it is still queued
    error_output: Maybe[str] = None  # the end of what it printed, for the gateway's operator
    asked: Maybe[Asked] = None
    ended_at: Maybe[Time] = None

    @property
    def ended(self) -> bool:
        return self.ended_at is not None

    @property
    def running(self) -> bool:
        return self.status is TurnStatus.RUNNING

    @property
    def messages(self) -> tuple[str, ...]:
        """What the role said in this turn, in order."""
        about_asking = (self.asked.text, self.asked.abandoned) if self.asked else ()
        return tuple(text for text in (self.output, *about_asking) if text)
