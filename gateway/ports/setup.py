"""What `sayso init` and `sayso doctor` need from a chat platform.

As in `surface.py`, a call that fails raises a `DeliveryError` that an operator can act on.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from gateway.model.chats import Chat
from gateway.model.settings import Bot, Server


class Level(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILURE = "failure"


@dataclass(frozen=True, slots=True)
class Finding:
    """The result of one check."""

    level: Level
    message: str  # what works, or else the cause and then the fix


class Probe(Protocol):
    """Asks about one bot. It sends no message, changes no setting and takes no update."""

    async def identify(self) -> str:
        """Whose token this is, in a few words."""

    async def check_credentials(self) -> None:
        """Try those that the bot has beside its token."""

    async def check_scopes(self) -> list[Finding]: ...

    async def check_chat(self, chat: Chat) -> Finding:
        """Whether the bot could post there. A DM is addressed by the person's user id."""

    async def check_updates(self, listen_seconds: int) -> list[Finding]:
        """Whether updates go elsewhere. With no seconds, our own gateway may be taking them."""


@dataclass(frozen=True, slots=True)
class Heard:
    """A message that reached the bot."""

    text: str
    user: str | None  # None unless a person wrote it themselves, in their own name
    name: str  # what the platform calls the sender, for showing only
    private: bool


class Pairing(Protocol):
    """A bot that listens for its owner."""

    def invitation(self, code: str) -> str:
        """How to send the bot this code."""

    async def hear(self) -> Heard:
        """Wait for the next message, riding out brief outages."""

    async def tell(self, user: str, text: str) -> None: ...


@dataclass(frozen=True)
class Setup:
    token_source: str  # a sentence: where to get a token
    owns_token: Callable[[str], bool]  # by its shape, so that it is sent to no other platform
    probe: Callable[[Bot, Server], AbstractAsyncContextManager[Probe]]
    pairing: Callable[[Bot], AbstractAsyncContextManager[Pairing]]
    # By mode, the further credentials to ask for: what to call each, by its key in the config.
    asks_for: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


def ok(message: str) -> Finding:
    return Finding(Level.OK, message)


def skipped(message: str) -> Finding:
    return Finding(Level.SKIPPED, message)


def warning(message: str) -> Finding:
    return Finding(Level.WARNING, message)


def failure(message: str) -> Finding:
    return Finding(Level.FAILURE, message)
