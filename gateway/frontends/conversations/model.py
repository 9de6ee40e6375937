"""A message that a person sends to a bot, and what its conversation stores in the session."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Self

from gateway.frontends.turns.model import Session
from gateway.model.actors import PersonActor
from gateway.model.chats import Chat, Message
from gateway.model.json_model import JsonModel, Maybe
from gateway.model.requests import Request
from gateway.model.settings import Person
from gateway.ports.desk import Reply

CONVERSATION_SOURCE = "conversation"


@dataclass(frozen=True, slots=True)
class IncomingMessage:
    update_id: str
    actor: PersonActor
    message: Message
    text: str
    direct: bool = False  # in the person's DM with the bot
    to: str | None = None  # the id of the message replied to
    card: Request | None = None  # the card replied to, as it stood before this message

    @classmethod
    def replying(cls, reply: Reply, actor: PersonActor) -> Self:
        return cls(reply.update_id, actor, reply.message, reply.text, reply.direct, reply.to)


@dataclass(frozen=True, slots=True)
class ConversationKey:
    """Where a conversation is held, and whose it is. A key has one conversation at a time.

    Owners share theirs. Anyone else has their own, so that they never get an owner's history,
    void an owner's question, or use a grant that was made to an owner's session.
    """

    place: str
    guest: str | None

    @classmethod
    def of(cls, person: Person, chat: Chat) -> Self:
        return cls(str(chat), None if person.owner else person.name)

    def __str__(self) -> str:
        return f"{self.place} {self.guest}" if self.guest else self.place


class UserMessage(JsonModel):
    """The message that a turn answers. It is stored as the data of the turn's prompt."""

    by: str
    chat: str
    message_id: str
    feature: Maybe[str] = None  # of the card that it is quoted under

    def is_later_than(self, message_id: str) -> bool:
        """False if the chat's ids are not numbers, which say nothing of their order."""
        try:
            return Decimal(self.message_id) > Decimal(message_id)
        except InvalidOperation:
            return False


class Conversation(JsonModel):
    """It is stored as the data of its session."""

    place: str
    latest: UserMessage
    guest: Maybe[str] = None
    quoted: Maybe[str] = None  # the request whose card was last quoted
    finished: bool = False  # the next message starts another

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls.model_validate(session.data)

    @property
    def key(self) -> ConversationKey:
        return ConversationKey(self.place, self.guest)


def reply_key(request_id: str) -> str:
    """The idempotency key of the turn that was made from the reply that closed this request."""
    return f"{CONVERSATION_SOURCE}:{request_id}"
