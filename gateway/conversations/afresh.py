"""`/new`: the person's next message here starts a fresh conversation."""

from collections.abc import Mapping
from functools import partial

from gateway.conversations.records import CONVERSATION_ORIGIN, Conversation, Said, Seat
from gateway.model.actors import PersonActor
from gateway.model.cards import Card
from gateway.model.turns import Session
from gateway.ports.desk import Command
from gateway.ports.surface import Surface
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.turns import lineup


class NewCommand:
    def __init__(self, core: Core, surfaces: Mapping[str, Surface]) -> None:
        self._core = core
        self._surfaces = surfaces

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        seat = Seat.of(actor.person, command.chat)
        had_one = await self._core.transact(partial(_finish, seat, command))
        words = self._core.say(
            "conversations.afresh",
            had_one=had_one,
            platform=actor.surface,
            flat_threads=self._surfaces[command.chat.bot].flat_threads,
        )
        return Card.saying(words)


def _finish(seat: Seat, command: Command, ledger: Ledger) -> bool:
    latest = ledger.tx.sessions.latest(CONVERSATION_ORIGIN, seat.key)
    if latest is None:
        return False
    if _began_after(ledger, latest, command):  # the command has come twice
        return True
    session = lineup.take(ledger, latest.id)
    finished = Conversation.of(session).model_copy(update={"finished": True})
    session = lineup.save_session(ledger, session, data=finished.to_json())
    lineup.withdraw_question(ledger, session, ledger.say("conversations.left"))
    return True


def _began_after(ledger: Ledger, session: Session, command: Command) -> bool:
    first = ledger.tx.turns.at(session.id, 1)
    if first is None or command.message_id is None:
        return False
    return Said.model_validate(first.prompt.data).is_later_than(command.message_id)
