"""A session's turns, one at a time. Only the current one has a job, so none can overtake it."""

from gateway.model.errors import NotFoundError
from gateway.model.jobs import NO_REQUEST, JobKind
from gateway.model.tokens import new_id
from gateway.model.turns import TURN_ID_PREFIX, Prompt, Session, Turn
from gateway.rules import closures
from gateway.services import lifecycle
from gateway.services.ledger import Ledger


def turn_topic(turn_id: str) -> str:
    return f"turn:{turn_id}"


def take(ledger: Ledger, session_id: str) -> Session:
    """Lock a session, and first do what time has done to its question.

    The locks come in the core's own order: the tree, the request, and then what follows it.
    """
    sessions = ledger.tx.sessions
    if seen := sessions.get(session_id):
        ledger.tx.agents.lock_tree(seen.agent_id)
        seen = sessions.get(session_id)
    if seen and seen.awaits:
        lifecycle.take(ledger, seen.awaits)
    session = sessions.lock(session_id)
    if session is None:
        raise NotFoundError(f"There is no session {session_id!r}.")
    return session


def current_turn(ledger: Ledger, session: Session) -> Turn | None:
    return ledger.tx.turns.get(session.current) if session.current else None


def save_session(ledger: Ledger, session: Session, **changes: object) -> Session:
    session = session.model_copy(update={**changes, "active_at": ledger.now})
    ledger.tx.sessions.save(session)
    return session


def save_turn(ledger: Ledger, turn: Turn, **changes: object) -> Turn:
    turn = turn.model_copy(update=changes)
    ledger.tx.turns.save(turn)
    ledger.topics.add(turn_topic(turn.id))
    return turn


def add_turn(
    ledger: Ledger, session: Session, prompt: Prompt, answers: str | None = None
) -> tuple[Session, Turn]:
    turn = Turn(
        id=new_id(TURN_ID_PREFIX),
        session_id=session.id,
        position=session.turns + 1,
        created_at=ledger.now,
        prompt=prompt,
        answers=answers,
    )
    ledger.tx.turns.add(turn)
    return save_session(ledger, session, turns=turn.position), turn


def withdraw_question(ledger: Ledger, session: Session, reason: str) -> Session:
    if session.awaits is None:
        return session
    request = ledger.tx.requests.lock(session.awaits)
    assert request is not None  # retention spares what is pending
    # The session lets go first, so that this close is not taken for abandoned work.
    session = save_session(ledger, session, awaits=None)
    lifecycle.close(ledger, request, closures.by_cancelling(None, reason, ledger.now))
    return session


def void_question(ledger: Ledger, session: Session, by: Turn) -> tuple[Session, Turn]:
    request_id = session.awaits
    if request_id is None:
        return session, by
    session = withdraw_question(ledger, session, ledger.say("turns.voided"))
    return session, save_turn(ledger, by, voided=(*by.voided, request_id))


def start_next(ledger: Ledger, session: Session) -> None:
    turn = None if session.current else ledger.tx.turns.next_queued(session.id)
    if turn is None:
        return
    # It may have been sent while the turn before it was still on its way to asking.
    session, turn = void_question(ledger, session, turn)
    save_session(ledger, session, current=turn.id)
    answered = turn.answers and ledger.tx.requests.get(turn.answers)
    request_id = answered.id if answered else NO_REQUEST
    ledger.owe(JobKind.TURN, turn.id, f"session:{session.id}", request_id, {"role": session.role})


def release(ledger: Ledger, session: Session) -> None:
    """Nothing runs the current turn any more."""
    start_next(ledger, save_session(ledger, session, current=None, due_at=None))
