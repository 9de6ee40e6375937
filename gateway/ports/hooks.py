"""What the core asks of hooks, and what it does for them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol

from gateway.model.chats import Chat
from gateway.model.events import Event, EventName

# Given a webhook's name, a delivery id and a body, POST it once. Raises `DeliveryError`.
WebhookCaller = Callable[[str, str, Mapping[str, Any]], Awaitable[None]]
# Given a chat, plain text of any length and a delivery id, send it once. Raises `DeliveryError`.
Notifier = Callable[[Chat, str, str], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Subscriber:
    """A hook that is to be fired for an event."""

    name: str
    attempts: int
    concurrency: int


@dataclass(frozen=True, slots=True)
class Fire:
    hook: str
    event: Event
    delivery_id: str  # the same on every attempt


@dataclass(frozen=True, slots=True)
class TurnSetting:
    """What a turn is given beyond what its role has."""

    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: timedelta | None = None
    preface: str = ""  # put above the message, for this turn alone
    may_learn_secrets: bool = False  # the answer's secrets may reach it outside its environment


class Hooks(Protocol):
    def has(self, name: str) -> bool: ...

    def listen_to(self, name: EventName) -> bool:
        """Whether any hook waits for this event, so that its body is worth building."""

    def subscribers(self, event: Event) -> Sequence[Subscriber]:
        """Called inside a transaction, from any thread: it must be quick and do no I/O."""

    def setting(self, hook: str) -> TurnSetting:
        """What this hook gives its agents now. Also called inside a transaction."""

    async def fire(self, fire: Fire) -> None:
        """Make one attempt. A `DeliveryError` says what went wrong, with the hook's output."""


@dataclass(frozen=True, slots=True)
class AgentToken:
    agent_id: str
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class AgentTask:
    """What a hook starts an agent for."""

    hook: str
    role: str
    text: str
    event: Mapping[str, Any]
    delivery_id: str
    responds_to: str | None  # the request that it may claim
    interactive: bool
    setting: TurnSetting


class HookAgents(Protocol):
    async def run(self, task: AgentTask) -> None:
        """Run a fresh agent's first turn. A `DeliveryError` says what went wrong."""
