"""What the core asks of hooks, and what it does for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol

from gateway.model.chats import Chat
from gateway.model.events import Event, EventName


@dataclass(frozen=True, slots=True)
class Subscriber:
    """A hook that an event is owed to."""

    name: str
    attempts: int
    concurrency: int


@dataclass(frozen=True, slots=True)
class Fire:
    hook: str
    event: Event
    delivery_id: str  # the same on every attempt


@dataclass(frozen=True, slots=True)
class Setting:
    """What a turn is given beyond what its role has."""

    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: timedelta | None = None
    preface: str = ""  # put above the message, for this turn alone
    may_learn_secrets: bool = False  # the answer's, by another way than its environment


class Hooks(Protocol):
    def has(self, name: str) -> bool: ...

    def listen_to(self, name: EventName) -> bool:
        """Whether any hook waits for this event, so that its body is worth building."""

    def subscribers(self, event: Event) -> Sequence[Subscriber]:
        """Called inside a transaction, from any thread: it must be quick and do no I/O."""

    def setting(self, hook: str) -> Setting:
        """What this hook gives its agents now. Also called inside a transaction."""

    async def fire(self, fire: Fire) -> None:
        """Make one attempt. A `DeliveryError` says what went wrong, with the hook's output."""


@dataclass(frozen=True, slots=True)
class AgentPass:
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
    setting: Setting


class HookAgents(Protocol):
    async def run(self, task: AgentTask) -> None:
        """Run a fresh agent's first turn. A `DeliveryError` says what went wrong."""


class WebhookCaller(Protocol):
    async def call(self, name: str, delivery_id: str, body: Mapping[str, Any]) -> None:
        """POST signed JSON to a webhook of the config, once. Raises `DeliveryError`."""


class Notifier(Protocol):
    async def notify(self, chat: Chat, text: str, delivery_id: str) -> None:
        """Send plain text of any length to a chat, once. Raises `DeliveryError`."""
