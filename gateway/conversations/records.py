"""What a conversation keeps in its session and its turns."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Self

from gateway.model.chats import Chat
from gateway.model.settings import Person
from gateway.model.turns import Session
from gateway.model.wire import Maybe, Wire

CONVERSATION_ORIGIN = "conversation"


@dataclass(frozen=True, slots=True)
class Seat:
    """Where a conversation is held, and whose it is. Each seat has one at a time.

    Owners share theirs. Anyone else has their own, so that they never get an owner's history,
    void an owner's question, or use a grant that was made to an owner's session.
    """

    place: str
    guest: str | None

    @classmethod
    def of(cls, person: Person, chat: Chat) -> Self:
        return cls(str(chat), None if person.owner else person.name)

    @property
    def key(self) -> str:
        return f"{self.place} {self.guest}" if self.guest else self.place


class Said(Wire):
    """The message that a turn answers."""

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


class Conversation(Wire):
    place: str
    latest: Said
    guest: Maybe[str] = None
    quoted: Maybe[str] = None  # the request whose card was last quoted
    finished: bool = False  # the next message starts another

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls.model_validate(session.data)

    @property
    def seat(self) -> Seat:
        return Seat(self.place, self.guest)


def reply_key(request_id: str) -> str:
    """The idempotency key of the turn that the reply which closed this request became."""
    return f"{CONVERSATION_ORIGIN}:{request_id}"
