"""What the gateway returns about agents."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from sayso.results.parts import Json, optional_time
from sayso.results.request import Request


@dataclass(frozen=True)
class Agent:
    """A newly registered agent. The gateway shows its token only this once."""

    agent_id: str
    token: str = field(repr=False)

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(body["agentId"], body["token"])


@dataclass(frozen=True)
class PendingRequest:
    hitl_id: str
    kind: str
    questions: tuple[Json, ...]
    deliver_at: datetime | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        questions = tuple(body.get("questions") or ())
        return cls(body["hitlId"], body["kind"], questions, optional_time(body.get("deliverAt")))


@dataclass(frozen=True)
class AgentState:
    status: Literal["running", "awaiting_input", "ended"]
    pending_hitl: PendingRequest | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        pending = (body.get("current") or {}).get("pendingHitl")
        return cls(body["status"], PendingRequest.from_json(pending) if pending else None)


@dataclass(frozen=True)
class AgentInbox:
    """The open questions of an agent's descendants. Pass `cursor` as the next call's `after`."""

    items: tuple[Request, ...]
    cursor: str

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(tuple(map(Request.from_json, body["items"])), body["cursor"])
