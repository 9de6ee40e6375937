"""How what sits on top of the core hears what people type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from gateway.model.actors import PersonActor
from gateway.model.chats import Message
from gateway.model.requests import Request
from gateway.ports.desk import Reaction, Reply
from gateway.services.ledger import Ledger


@dataclass(frozen=True, slots=True)
class Heard:
    update_id: str
    actor: PersonActor
    message: Message
    text: str
    direct: bool = False  # in the person's DM with the bot
    to: str | None = None  # as `Reply.to`
    card: Request | None = None  # as it was before this. The person could answer it

    @classmethod
    def replying(cls, reply: Reply, actor: PersonActor) -> Self:
        return cls(reply.update_id, actor, reply.message, reply.text, reply.direct, reply.to)


# Called inside the update's transaction, after any answer is recorded. None passes it over.
Listener = Callable[[Ledger, Heard], Reaction | None]


def nobody_listens(ledger: Ledger, heard: Heard) -> None:
    return None
