"""Where in a chat platform something is."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Chat:
    """A chat as one bot sees it, written `<bot>:<chat id>[:<topic or thread>]`."""

    bot: str
    id: str
    thread: str | None = None

    @classmethod
    def parse(cls, address: str) -> Self:
        """For an address that we wrote. `Config.resolve_chat` checks one from outside."""
        return cls(*address.split(":"))

    def __str__(self) -> str:
        return ":".join(part for part in (self.bot, self.id, self.thread) if part)


@dataclass(frozen=True, slots=True)
class Message:
    """A message in a chat. `chat.thread` is the topic or thread that it sits in, if any."""

    chat: Chat
    id: str
