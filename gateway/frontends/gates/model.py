"""A held call, a tool's definition, and what can go wrong between a gate and its server."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol

from gateway.model.errors import SaysoError
from gateway.model.json_model import JsonModel
from gateway.model.payload import Call

Json = dict[str, Any]


class CallState(StrEnum):
    WAITING = "waiting"  # for people to decide, or for its caller to come back
    RUNNING = "running"
    SENDING = "sending"  # its outcome is on its way to its caller
    COLLECTED = "collected"  # its caller has the outcome, so the same call is now a new one


@dataclass(frozen=True, slots=True)
class HeldCall:
    """What a gate keeps beside a call's request. It holds no argument."""

    request_id: str
    state: CallState = CallState.WAITING
    replica: int | None = None  # the one that is running or sending
    busy_until: datetime | None = None  # by when that will have finished, if it lives
    comments_told: int = 0  # how many of the request's comments its caller has been given
    in_doubt: str | None = None  # the request of the same call, earlier, whose outcome is unknown
    expires_at: datetime | None = None


class PinState(StrEnum):
    PINNED = "pinned"
    ASKED = "asked"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Definition:
    """A tool as its server lists it, without the gate's secrets."""

    listed: Json
    digest: str

    @property
    def name(self) -> str:
        return str(self.listed["name"])


@dataclass(frozen=True, slots=True)
class Pin:
    definition: Definition
    state: PinState


class GateState(JsonModel):
    name: str
    is_ready: bool
    problem: str | None  # None if it is ready, or still starting
    offered: int
    withheld: tuple[str, ...]  # tools that wait for an owner
    refused: tuple[str, ...]
    unmatched: tuple[str, ...]  # globs of `pass` and `hide` that name no tool


class GatesReport(JsonModel):
    gateway: str  # its host's name and its port
    gates: tuple[GateState, ...]


class ServerError(Exception):
    """A gate's server cannot be used. The message is for owners, and may repeat a secret."""


class NotCalledError(SaysoError):
    """The tool was certainly not called. The message is for the model."""

    code, status = "not_called", 503


class NoAnswerError(Exception):
    """The tool was called, and it is not known how that went."""


class Connection(Protocol):
    """An open session with a gate's server."""

    async def list_tools(self, seconds: float) -> list[Json]:
        """Raises `ServerError`."""

    async def call(self, call: Call, seconds: float) -> Json:
        """Send it once. Raises `NoAnswerError`, or `ServerError` if the tool was not reached."""


def tool_error(text: str) -> Json:
    """It has no structured content, which strict clients would check against the tool's schema."""
    return {"content": [{"type": "text", "text": text}], "isError": True}
