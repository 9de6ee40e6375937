"""The one card that stands for an asker's flood of cards in a chat."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from gateway.model.chats import Chat, Message

_NEXT = re.compile(r"summary:([0-9a-f]{20})")


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    chat: Chat
    asker: str  # the `owner` of its requests
    folded_at: datetime  # when cards were last added to it
    maybe_sent: bool = False
    message: Message | None = None


@dataclass(frozen=True, slots=True)
class NextButton:
    """What a summary's button sends back. It comes from outside, so it is untrusted."""

    summary_id: str

    @classmethod
    def parse(cls, data: str) -> Self | None:
        match = _NEXT.fullmatch(data)
        return cls(match[1]) if match else None

    def __str__(self) -> str:
        return f"summary:{self.summary_id}"
