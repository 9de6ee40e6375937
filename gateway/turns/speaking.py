"""What a turn does with its own token: it asks or it replies, and either one ends it."""

from gateway.model.actors import Actor, AgentActor
from gateway.model.errors import NotOfferedError, UnauthorizedError
from gateway.model.turns import Session, Turn
from gateway.services.asking import Asking, open_request
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.store.tx import Tx
from gateway.turns import lineup
from gateway.turns.endings import Endings
from gateway.turns.questions import TurnAsk, as_ask

_NOT_IN_A_TURN = (
    "Only the token of a turn can do this: SAYSO_TOKEN in a role's command. "
    "Elsewhere, ask with POST /v1/requests or `sayso ask`, and wait for the answer."
)


def takes_turns(tx: Tx, actor: Actor) -> bool:
    """Whether this is the token of a turn that could ask or reply."""
    session = _session_of(tx, actor)
    return session is not None and not session.one_shot


class Speaking:
    def __init__(self, core: Core, endings: Endings) -> None:
        self._core = core
        self._endings = endings

    async def ask(self, actor: Actor, sent: TurnAsk) -> Turn:
        """The request and the turn's end are written together."""
        asker = _as_agent(actor)
        prepared = Asking(self._core).prepare(asker, asker.agent, as_ask(sent, self._core.say))

        def ask(ledger: Ledger) -> Turn:
            session, turn = _running(ledger, asker)
            request = open_request(ledger, prepared, asker, None).request
            if not request.pending:
                raise NotOfferedError("This role's route has no one to put the question to.")
            return self._endings.ask(ledger, session, turn, request, sent.kind)

        return await self._core.transact(ask)

    async def reply(self, actor: Actor, text: str) -> Turn:
        asker = _as_agent(actor)
        output = self._core.redactor_for(asker).text(text).strip()
        return await self._core.transact(
            lambda ledger: self._endings.reply(ledger, *_running(ledger, asker), output)
        )


def _as_agent(actor: Actor) -> AgentActor:
    if not isinstance(actor, AgentActor):
        raise NotOfferedError(_NOT_IN_A_TURN)
    return actor


def _session_of(tx: Tx, actor: Actor) -> Session | None:
    return tx.sessions.of_agent(actor.agent.id) if isinstance(actor, AgentActor) else None


def _running(ledger: Ledger, actor: AgentActor) -> tuple[Session, Turn]:
    found = _session_of(ledger.tx, actor)
    if found is None or found.one_shot:
        raise NotOfferedError(_NOT_IN_A_TURN)
    session = lineup.take(ledger, found.id)
    turn = lineup.current_turn(ledger, session)
    # The turn may have ended, and the next begun, since its token was checked.
    if turn is None or not turn.running or turn.id != actor.agent.turn_id:
        raise UnauthorizedError("This turn has ended.")
    return session, turn
