"""`/new`: the person's next message here starts a fresh conversation."""

from functools import partial

from gateway.conversations.records import CONVERSATION_ORIGIN, Conversation, Seat
from gateway.model.actors import PersonActor
from gateway.model.cards import Card
from gateway.ports.desk import Command
from gateway.rules import closures
from gateway.services import lifecycle
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.turns import lineup


class NewCommand:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        had_one = await self._core.transact(partial(_finish, Seat.of(actor.person, command.chat)))
        words = self._core.say("conversations.afresh", had_one=had_one, platform=actor.surface)
        return Card.saying(words)


def _finish(seat: Seat, ledger: Ledger) -> bool:
    latest = ledger.tx.sessions.latest(CONVERSATION_ORIGIN, seat.key)
    if latest is None:
        return False
    session = lineup.take(ledger, latest.id)
    finished = Conversation.of(session).model_copy(update={"finished": True})
    # The session lets go first, so that this close is not taken for abandoned work.
    lineup.save_session(ledger, session, data=finished.to_json(), awaits=None)
    if session.awaits:
        closure = closures.by_cancelling(None, ledger.say("conversations.left"), ledger.now)
        lifecycle.close(ledger, lifecycle.take(ledger, session.awaits), closure)
    return True
