"""What the core asks of hooks, and what it does for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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


class Hooks(Protocol):
    def listen_to(self, name: EventName) -> bool:
        """Whether any hook waits for this event, so that its body is worth building."""

    def subscribers(self, event: Event) -> Sequence[Subscriber]:
        """Called inside a transaction, from any thread: it must be quick and do no I/O."""

    async def fire(self, fire: Fire) -> None:
        """Make one attempt. A `DeliveryError` says what went wrong, with the hook's output."""


@dataclass(frozen=True, slots=True)
class AgentPass:
    agent_id: str
    token: str = field(repr=False)


class HookAgents(Protocol):
    async def start(self, hook: str, role: str, task: str, responds_to: str | None) -> AgentPass:
        """Register a fresh agent, which is not interactive. It may claim `responds_to`."""

    async def end(self, agent_id: str) -> None:
        """Revoke its token, and cancel what it was waiting for."""


class WebhookCaller(Protocol):
    async def call(self, name: str, delivery_id: str, body: Mapping[str, Any]) -> None:
        """POST signed JSON to a webhook of the config, once. Raises `DeliveryError`."""


class Notifier(Protocol):
    async def notify(self, chat: Chat, text: str, delivery_id: str) -> None:
        """Send plain text of any length to a chat, once. Raises `DeliveryError`."""
