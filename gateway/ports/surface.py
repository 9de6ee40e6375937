"""What the core needs from a chat platform.

Sending methods make one attempt and raise the errors in `gateway.ports.failures`, with a
message that an operator can act on. The outbox does all retrying.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Self

from gateway.model.attachments import PLAIN_TEXT
from gateway.model.cards import Attachment, Card
from gateway.model.chats import Chat, Message
from gateway.model.settings import Bot, ChatSyntax, Server
from gateway.ports.desk import Desk
from gateway.ports.failures import RefusedError
from gateway.ports.replicas import Replicas
from gateway.ports.setup import Setup


@dataclass(frozen=True, slots=True)
class Post:
    # A DM is addressed by the person's user id; the posted message names the real chat.
    chat: Chat
    card: Card
    key: str  # the same on every attempt
    maybe_sent: bool = False  # an earlier attempt may have landed: reuse it, if it can be found
    silent: bool = False
    under: str | None = None  # the id of a message in this chat, to which this is a reply
    wants_reply: bool = False  # the person whom it mentions is to reply to it. It is never edited


@dataclass(frozen=True, slots=True)
class Upload:
    """A file for a chat. Its name and caption are literal text, as on a card."""

    chat: Chat
    filename: str
    caption: str
    content: bytes = field(repr=False)
    media_type: str = PLAIN_TEXT  # from its bytes. Only a PNG, JPEG, GIF or WebP is `image/…`
    key: str = ""  # short, and the same on every attempt: `find_file` can look for it

    @classmethod
    def of_text(cls, chat: Chat, attachment: Attachment) -> Self:
        content = attachment.text.encode(errors="backslashreplace")
        return cls(chat, attachment.filename, attachment.caption, content)


@dataclass(frozen=True, slots=True)
class SentFile:
    link: str | None = None  # for its card, where the platform gives one


@dataclass(frozen=True, slots=True)
class Health:
    ready: bool
    detail: str  # for an operator: what works, or what is wrong and how to mend it


STOPPED = Health(False, "It has stopped listening. The log says why.")  # once `run` has ended


@dataclass(frozen=True, slots=True)
class Inbound:
    """An HTTP call from the platform, not yet authenticated."""

    headers: Mapping[str, str]  # names in lower case
    body: bytes


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    status: int
    body: str = ""
    content_type: str = "text/plain"


class Surface(ABC):
    """One running bot. What is not abstract has a default for a platform that lacks the feature."""

    # A reply here names only a thread, which cards may share, so cards get a Reply button.
    flat_threads = False
    # It can open a `Prompt`. If not, a form is filled in one field at a time, on the card.
    has_dialogs = False
    # It shows `Reaction.page`. If not, a list has no buttons that lead to its other pages.
    turns_pages = False

    @abstractmethod
    async def run(self, replicas: Replicas) -> None:
        """Connect and hand updates to the desk until cancelled, riding out every outage."""

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def fits(self, card: Card) -> bool:
        """Whether the card can be drawn whole, with all its formatting and buttons."""

    @abstractmethod
    async def post(self, post: Post) -> Message: ...

    @abstractmethod
    async def update(self, message: Message, card: Card) -> None:
        """Make the message show this card. It is no error if it does already."""

    @abstractmethod
    async def attach(self, chat: Chat, attachment: Attachment) -> str | None:
        """Send a text as a file, and return its link, if any. If refused, it goes as messages."""

    async def send_file(self, upload: Upload) -> SentFile:
        """Send any file, an image as an image. If it is refused, its card says so."""
        if upload.media_type == PLAIN_TEXT:
            with suppress(UnicodeDecodeError):
                text = Attachment(upload.filename, upload.caption, upload.content.decode())
                return SentFile(await self.attach(upload.chat, text))
        raise RefusedError("This bot can send no file but UTF-8 text.")

    async def find_file(self, upload: Upload, note: str) -> SentFile | None:
        """The file, if an earlier attempt has landed. `note` is as for `read_button`."""
        return None

    async def own_id(self) -> str | None:
        """The platform's id for this bot, by which it is known under a new name and token."""
        return None

    async def receive(self, inbound: Inbound) -> Acknowledgement:
        """Take a POST to `/<platform>/<bot name>`."""
        return Acknowledgement(404, "This bot takes no calls.")

    async def leave(self, chat: Chat) -> None:
        """Take the bot out of a group or channel. It is no error if it is out already."""
        raise RefusedError(f"This bot cannot leave by itself. Remove it from {chat}.")

    async def take_pieces(self, contents: Sequence[str]) -> None:
        """Join what `Desk.hold` kept of one person's messages, oldest first, and hand it in."""
        raise NotImplementedError("A surface that has pieces held must define take_pieces.")

    async def is_behind(self) -> bool:
        """Whether the platform has updates for the bot, among which may be one more piece."""
        return False

    def time_of(self, message: Message) -> Decimal:
        """When it was written, in Unix time. It tells which card of a flat thread a reply means."""
        raise NotImplementedError("A surface with flat_threads must define time_of.")

    def places_before(self, messages: Sequence[Message]) -> Sequence[Message]:
        """Where an earlier post of these messages' card may be, likeliest first.

        Empty if `post` finds it by itself.
        """
        return ()

    async def read_button(self, message: Message, like: Card, note: str) -> str | None:
        """The data of a button on one of `places_before`, if it is ours and looks like this card.

        If looking shows anything in the chat, it is `note`, and only for a moment.
        """
        return None

    async def remove_notes(self, chat: Chat, note: str, after: str | None) -> None:
        """Delete each `note` that a failed look has left. They follow the message `after`."""
        return


def surface_of(surfaces: Mapping[str, Surface], bot: str) -> Surface:
    """For a job that cannot be done without that bot."""
    if bot not in surfaces:
        raise RefusedError(f"The bot {bot} is off, or no longer in the config.")
    return surfaces[bot]


@dataclass(frozen=True)
class UserGroups:
    """A platform's own groups of people, which the config's `groups` can follow."""

    check_id: Callable[[str], str | None]  # returns the fix, or None for a good id
    # The user ids in the group with this id. The bot need not be running.
    members: Callable[[Bot, str], Awaitable[frozenset[str]]]


@dataclass(frozen=True)
class Platform:
    """All that the gateway knows of a platform. Registering one is all it takes to add it."""

    name: str
    syntax: ChatSyntax
    default_api_url: str
    modes: tuple[str, ...]  # the first is the default
    connect: Callable[[Bot, Server, Desk], Surface]
    credentials: tuple[str, ...] = ()  # extra keys that its bots take in the config
    # What is wrong with a bot that is on, as the fix by config key.
    check: Callable[[Bot, Server], Mapping[str, str]] = field(default=lambda bot, server: {})
    user_groups: UserGroups | None = None
    setup: Setup | None = None  # without it, `init` cannot pair its bots nor `doctor` probe them
