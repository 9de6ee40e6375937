"""What people do in a chat, in the core's terms, and the `Desk` that an adapter hands it to.

Each call returns once its effect is stored, and raises if it could not be. So an adapter
acknowledges an update to its platform only after the call returns. An update handed in twice
under one `update_id` takes effect once.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from gateway.model.cards import Card
from gateway.model.chats import Chat, Message

MOST_PROMPT_CHOICES = 100

# By each field's key: its text, its date in ISO 8601, or the positions of its picked choices.
Entries = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Press:
    update_id: str
    user: str
    card: Message  # or the answer to a command, which can have buttons too
    data: str
    private: bool = False  # only this person can see the message


@dataclass(frozen=True, slots=True)
class Reply:
    """A person's new message that replies to another, or sits in its thread. Never an edit."""

    update_id: str
    user: str | None  # None when the platform hides who wrote it
    message: Message
    to: str  # the id of the message replied to or, where threads are flat, of the thread's root
    text: str  # decoded to what was typed; empty for a voice note, photo or sticker
    button_data: str | None = None  # from a button of the bot's own message replied to, if shown
    direct: bool = False  # in the person's DM with the bot
    # The other people and groups that it mentions, by user id if that is known, or else by name.
    mentions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class DirectMessage:
    """A person's new message in their DM with the bot, which is no `Reply`."""

    update_id: str
    user: str
    message: Message
    text: str  # as a reply's


@dataclass(frozen=True, slots=True)
class Piece:
    """A person's message, on a platform that sends a long text as several."""

    update_id: str
    user: str
    chat: Chat
    content: str = field(repr=False)  # in any form that the adapter can read back
    may_go_on: bool  # it is long enough to have been cut


@dataclass(frozen=True, slots=True)
class Submission:
    """What a person typed into the dialog that a `Prompt` opened."""

    update_id: str
    user: str
    card: Message
    data: str  # the prompt's
    entries: Entries  # without any field that the platform could not draw


@dataclass(frozen=True, slots=True)
class Command:
    user: str
    chat: Chat
    name: str  # lower case, with no slash: such as `id`, `help` or `pending`
    private: bool  # only this person will see the answer
    argument: str = ""  # what follows the name
    message_id: str | None = None  # if it was a message. Ids that are numbers must rise


@dataclass(frozen=True, slots=True)
class Addition:
    """Someone added the bot to a group or channel."""

    update_id: str
    user: str | None  # None when the platform hides who did
    chat: Chat
    title: str | None = None
    may_be_a_move: bool = False  # the platform says the same when a chat gets a new id
    may_be_by_nobody: bool = False  # or when the bot joins by itself, or the chat is made private


class Shape(Enum):
    LINE = auto()
    PARAGRAPH = auto()
    DATE = auto()
    ONE = auto()
    SEVERAL = auto()


@dataclass(frozen=True, slots=True)
class PromptField:
    key: str  # short, and ASCII
    label: str
    shape: Shape
    help: str = ""
    required: bool = True
    choices: tuple[str, ...] = ()  # labels
    entry: tuple[str, ...] = ()  # what it starts with


@dataclass(frozen=True, slots=True)
class Prompt:
    """A dialog."""

    title: str
    submit: str
    context: Card  # what is being answered, shown above the fields
    fields: tuple[PromptField, ...]
    data: str


@dataclass(frozen=True, slots=True)
class Reaction:
    """What to tell the person at once. The core edits cards itself, through the outbox."""

    notice: str = ""  # plain text of at most 200 characters
    refused: bool = False  # what they did had no effect, so they must not miss the notice
    private: bool = True  # False: the notice may be shown to the whole chat
    prompt: Prompt | None = None
    errors: Mapping[str, str] = field(default_factory=dict)  # of a submission, by field's key
    erase: bool = False  # after a message: it may hold a secret, so delete it where a bot can
    # After a press: a message that nobody but the presser may see. It holds a sign-in link.
    for_presser: Card | None = field(default=None, repr=False)
    # After a private press on the answer to a command: what that message should show from now on.
    page: Card | None = None


@dataclass(frozen=True, slots=True)
class OpenThread:
    """A thread in which a reply could answer a card."""

    chat: Chat  # `thread` is the root
    after: str  # the id of the oldest open card in it


class Desk(Protocol):
    async def press(self, press: Press) -> Reaction: ...

    async def reply(self, reply: Reply) -> Reaction:
        """The reaction is empty if the reply was not for us, or was handed in before."""

    async def direct_message(self, message: DirectMessage) -> Reaction | None:
        """None if nothing takes messages from this person."""

    async def hold(self, piece: Piece) -> bool:
        """Keep it for `Surface.take_pieces`, if it may go on or follows one that is kept."""

    async def submit(self, submission: Submission) -> Reaction: ...

    async def command(self, command: Command) -> Card | None:
        """The answer to show, already made to fit, or None for a command that we do not know."""

    async def chat_moved(self, chat: Chat, new_id: str) -> None:
        """The chat has a new id. Its open cards are posted there again."""

    async def chat_opened(self, chat: Chat) -> None:
        """The bot may now write in this chat, so cards that it refused are tried again."""

    async def bot_added(self, addition: Addition) -> None:
        """Unless an owner did it, an owner is asked whether the bot may stay."""

    def joining(self, chat: Chat) -> AbstractAsyncContextManager[None]:
        """Wrap the bot's own joining of a chat in this, so that no replica asks an owner."""

    async def open_threads(self, bot: str) -> Sequence[OpenThread]:
        """Where to look for replies that were written while the bot was not listening."""
