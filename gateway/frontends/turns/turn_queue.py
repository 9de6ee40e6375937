"""A session's turns run one at a time. Only the current one has a job, so none overtakes it."""

from gateway.core import lifecycle
from gateway.core.logic import resolutions
from gateway.core.transaction import Transaction
from gateway.features.agents.sql import Agents
from gateway.frontends.turns.model import TURN_ID_PREFIX, Prompt, Session, Turn
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.model.errors import NotFoundError
from gateway.model.jobs import NO_REQUEST, JobKind
from gateway.model.tokens import new_id


def turn_topic(turn_id: str) -> str:
    return f"turn:{turn_id}"


def lock_session(txn: Transaction, session_id: str) -> Session:
    """Lock a session, after applying the deadlines of the question that it waits for.

    Locks are taken in the core's order: the agent's tree, the request, and then the session.
    """
    sessions = Sessions(txn.db)
    if unlocked := sessions.get(session_id):
        Agents(txn.db).lock_tree(unlocked.agent_id)
        unlocked = sessions.get(session_id)
    if unlocked and unlocked.awaits:
        lifecycle.lock_request(txn, unlocked.awaits)
    session = sessions.lock(session_id)
    if session is None:
        raise NotFoundError(f"There is no session {session_id!r}.")
    return session


def current_turn(txn: Transaction, session: Session) -> Turn | None:
    return Turns(txn.db).get(session.current) if session.current else None


def save_session(txn: Transaction, session: Session, **changes: object) -> Session:
    session = session.model_copy(update={**changes, "active_at": txn.now})
    Sessions(txn.db).save(session)
    return session


def save_turn(txn: Transaction, turn: Turn, **changes: object) -> Turn:
    turn = turn.model_copy(update=changes)
    Turns(txn.db).save(turn)
    txn.topics.add(turn_topic(turn.id))
    return turn


def add_turn(
    txn: Transaction, session: Session, prompt: Prompt, answers: str | None = None
) -> tuple[Session, Turn]:
    turn = Turn(
        id=new_id(TURN_ID_PREFIX),
        session_id=session.id,
        position=session.turns + 1,
        created_at=txn.now,
        prompt=prompt,
        answers=answers,
    )
    Turns(txn.db).add(turn)
    return save_session(txn, session, turns=turn.position), turn


def withdraw_question(txn: Transaction, session: Session, reason: str) -> Session:
    if session.awaits is None:
        return session
    request = txn.requests.lock(session.awaits)
    assert request is not None  # retention never deletes a pending request
    # The session stops waiting first, so that this cancellation does not count as abandonment.
    session = save_session(txn, session, awaits=None)
    lifecycle.close(txn, request, resolutions.by_cancelling(None, reason, txn.now))
    return session


def void_question(txn: Transaction, session: Session, by: Turn) -> tuple[Session, Turn]:
    """Withdraw the session's question, if it has one, because a newer message replaces it."""
    request_id = session.awaits
    if request_id is None:
        return session, by
    session = withdraw_question(txn, session, txn.say("turns.voided"))
    return session, save_turn(txn, by, voided=(*by.voided, request_id))


def start_next(txn: Transaction, session: Session) -> None:
    turn = None if session.current else Turns(txn.db).next_queued(session.id)
    if turn is None:
        return
    # Its message may have been sent before the previous turn asked its question.
    session, turn = void_question(txn, session, turn)
    save_session(txn, session, current=turn.id)
    answered = turn.answers and txn.requests.get(turn.answers)
    request_id = answered.id if answered else NO_REQUEST
    txn.enqueue(JobKind.TURN, turn.id, f"session:{session.id}", request_id, {"role": session.role})


def release(txn: Transaction, session: Session) -> None:
    """Start the next turn, if there is one, because nothing runs the current one any more."""
    start_next(txn, save_session(txn, session, current=None, due_at=None))
