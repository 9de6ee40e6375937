"""Finding a key's own response, with all that it shows."""

from dataclasses import dataclass

from gateway.model.actors import Actor, FrontEndActor, KeyActor
from gateway.model.requests import Verb
from gateway.model.turns import Session, Turn
from gateway.responses.protocol import NoSuchResponseError, response_id_of, turn_id_of
from gateway.responses.questions import InputRequest, as_item
from gateway.rules.access import judge
from gateway.store.tx import Tx

RESPONSES_ORIGIN = "responses"


@dataclass(frozen=True)
class Found:
    session: Session
    turn: Turn
    caller: FrontEndActor
    question: InputRequest | None
    previous: Turn | None
    following: Turn | None

    @property
    def id(self) -> str:
        return response_id_of(self.turn.id)

    @property
    def previous_id(self) -> str | None:
        return response_id_of(self.previous.id) if self.previous else None

    @property
    def next_id(self) -> str | None:
        return response_id_of(self.following.id) if self.following else None


def find(tx: Tx, actor: Actor, response_id: str) -> Found:
    turn = tx.turns.get(turn_id_of(response_id))
    session = tx.sessions.get(turn.session_id) if turn else None
    if turn is None or session is None or session.origin != RESPONSES_ORIGIN:
        raise NoSuchResponseError
    if not isinstance(actor, KeyActor) or actor.key.name != session.owner:
        raise NoSuchResponseError
    caller = FrontEndActor(actor.key, actor.role, agent_id=session.agent_id)
    return Found(
        session=session,
        turn=turn,
        caller=caller,
        question=_question(tx, turn, caller),
        previous=tx.turns.at(session.id, turn.position - 1),
        following=tx.turns.at(session.id, turn.position + 1),
    )


def _question(tx: Tx, turn: Turn, caller: FrontEndActor) -> InputRequest | None:
    if turn.asked is None:
        return None
    request = tx.requests.get(turn.asked.request_id)
    may_answer = request is not None and judge(request, caller, Verb.ANSWER) is None
    return as_item(turn.asked, request, may_answer)
