"""Follow-up work: a row in the outbox, committed together with the change that queued it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Any

from gateway.model.chats import Chat
from gateway.model.events import EventName

_CHAT_QUEUE = "chat"
_HOOK_QUEUE = "hook"
_PASTE_QUEUE = "paste"


NO_REQUEST = ""  # the `request_id` of a job that belongs to no request


class JobKind(StrEnum):
    CARD = "card"
    REMINDER = "nudge"
    COMMENT = "comment"  # posts comments under a card
    PROMPT = "prompt"  # asks a person, under a card, to reply with some text
    SUMMARY = "summary"  # the one card that stands for an asker's flood of them
    CLEANUP = "cleanup"  # deletes the note that a search for a lost post may have left
    HOOK = "hook"
    CALLBACK = "callback"
    QUESTION = "question"  # to an outside responder
    ADMISSION = "admission"
    ABANDONMENT = "abandonment"  # tells a chat that a clarification went unanswered
    NOTICE = "notice"  # tells the owners which requests are stuck
    PASTE = "paste"  # one piece of a long text that a person sent
    TURN = "turn"
    REPLY = "reply"  # what a turn said, to the chat of its conversation


# The target of each is one copy of a card, and it runs in the queue of that copy's chat.
CARD_JOBS = (JobKind.CARD, JobKind.REMINDER, JobKind.COMMENT, JobKind.PROMPT)


class Priority(IntEnum):
    """The order of one asker's jobs in a chat."""

    PRESSED = -2  # someone has just pressed or replied, so it waits for no one's turn
    EDIT = -1
    BLOCKING_CARD = 0
    NORMAL = 1
    DETACHED_CARD = 2
    REMINDER = 3
    AFTER_CARDS = 4


# Those of a card that waits for its first post, and so may be folded into a summary.
NEW_CARD_PRIORITIES = (Priority.BLOCKING_CARD, Priority.DETACHED_CARD)


@dataclass(frozen=True, slots=True)
class Job:
    id: str  # the delivery id: the same on every attempt
    kind: JobKind
    target: str  # a card's id, a hook's name, a webhook's name or a chat
    queue_name: str  # askers take turns in a queue, and it holds up no other
    request_id: str
    created_at: datetime
    body: Mapping[str, Any] | None = None
    priority: int = Priority.NORMAL
    concurrency: int = 1
    most_attempts: int | None = None  # None retries until it succeeds
    attempts: int = 0  # counted when one starts, so that a crash cannot hide it
    failed: bool = False  # given up, until someone replays it
    last_error: str | None = None
    asker: str = ""  # the key (with its agents) whose turn it takes. Empty for the gateway's own
    unanswered: int = 0  # the attempts whose post got no answer, and so may have landed

    @property
    def step_detail(self) -> dict[str, str]:
        """How a timeline names it."""
        return {"kind": self.kind.value, "name": self.target, "deliveryId": self.id}

    @property
    def tells_the_answer(self) -> bool:
        """Whether its target may act on how the request closed."""
        if self.kind is JobKind.HOOK:
            return EventName((self.body or {})["name"]) is EventName.RESPONDED
        return self.kind is JobKind.CALLBACK


@dataclass(frozen=True, slots=True)
class Lease:
    job_id: str
    queue_name: str
    replica: int


def chat_queue(chat: Chat) -> str:
    """All threads of a chat share one queue, so its jobs start in order."""
    return f"{_CHAT_QUEUE}:{Chat(chat.bot, chat.id)}"


def paste_queue(chat: Chat, user: str) -> str:
    return f"{_PASTE_QUEUE}:{Chat(chat.bot, chat.id, user)}"


def hook_queue(hook: str) -> str:
    return f"{_HOOK_QUEUE}:{hook}"


def bot_of_queue(queue_name: str) -> str | None:
    family, _, address = queue_name.partition(":")
    return Chat.parse(address).bot if family in (_CHAT_QUEUE, _PASTE_QUEUE) else None


def hook_of_queue(queue_name: str) -> str | None:
    family, _, hook = queue_name.partition(":")
    return hook if family == _HOOK_QUEUE else None
