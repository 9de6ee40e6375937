"""Chats and their messages, and the delivery of a request's card to each chat."""

from dataclasses import dataclass, replace
from enum import StrEnum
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


class CopyState(StrEnum):
    QUEUED = "queued"
    POSTED = "posted"
    REFUSED = "refused"
    SKIPPED = "skipped"  # the request closed before the card went out


@dataclass(frozen=True, slots=True)
class Destination:
    chat: Chat
    names_source: bool = False  # the work happens elsewhere, so the card says where and for whom
    detour: str | None = None  # why the card is not where it was meant to go
    # Whose DM it was meant for. If set, this chat is a group, and is told only that it waits.
    waits_for: str | None = None


@dataclass(frozen=True, slots=True)
class Awaited:
    """A person or a group whose answer a group's card says that it waits for."""

    target: str  # as in a tier's `to`
    mention: str | None = None  # the user id by which the card notifies them


class FileState(StrEnum):
    UPLOADING = "uploading"
    AS_MESSAGES = "as_messages"  # the chat took no file, so its text is going out in parts
    SENT = "sent"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class FileDelivery:
    """One file that goes to a chat with a card."""

    key: str  # an attachment's id, or the digest of a text
    state: FileState = FileState.UPLOADING
    tries: int = 0  # uploads that may have landed
    parts: int = 0  # the messages sent in its place
    link: str | None = None  # where the platform gives one

    @property
    def is_settled(self) -> bool:
        return self.state in (FileState.SENT, FileState.FAILED)


@dataclass(frozen=True, slots=True)
class CardDelivery:
    """One request's card in one chat."""

    id: str  # random, and in the data of every button
    request_id: str
    destination: Destination
    stage: int  # the stage of the request that it was posted for
    state: CopyState = CopyState.QUEUED
    sends: int = 0  # attempts that may have landed: any beyond its messages may be a duplicate
    last_error: str | None = None
    files: tuple[FileDelivery, ...] = ()
    draft_by: str | None = None  # whose half-given answer the card shows
    withdrawn: bool = False  # those who read its chat are not asked any more, or have a newer copy
    awaited: tuple[Awaited, ...] = ()
    on_demand: bool = False  # an extra copy, which a person brought up in their DM
    summary_id: str | None = None  # of the summary that it is folded into. `save` leaves it alone

    @property
    def chat(self) -> Chat:
        return self.destination.chat

    def file(self, key: str) -> FileDelivery:
        return next((file for file in self.files if file.key == key), FileDelivery(key))

    def with_file(self, file: FileDelivery) -> Self:
        others = (other for other in self.files if other.key != file.key)
        return replace(self, files=(*others, file))


@dataclass(frozen=True, slots=True)
class Posted:
    """A message that shows a delivery's card. A retried post can leave two."""

    card_id: str
    message: Message
    shows: str | None = None  # the digest of the card that it was last made to show
