"""How a turn ends, and how its session goes on once the question that it asked is closed."""

import logging
from collections.abc import Mapping
from datetime import timedelta

from gateway.core import lifecycle
from gateway.core.transaction import Transaction
from gateway.features.agents.service import mark_agent_ended, retire_agent
from gateway.frontends.turns import turn_queue
from gateway.frontends.turns.model import Asked, AskKind, Session, Turn, TurnStatus
from gateway.frontends.turns.prompts import answer_prompt, question_in_words
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.model.events import CLOSING_STEPS, Step, StepType
from gateway.model.requests import Request, Status
from gateway.ports.hooks import TurnSetting

log = logging.getLogger(__name__)

# Longer than it takes to stop a command that ignores SIGTERM.
TIME_TO_STOP = timedelta(seconds=10)
INTERRUPTED = "The gateway stopped during this turn, which may have done part of its work."


class SessionSource:
    """What opens sessions, and is told how their turns end.

    Each method runs inside a transaction, so the jobs that it enqueues commit with the change.
    """

    def setting(self, txn: Transaction, session: Session, turn: Turn) -> TurnSetting:
        """What to add to a turn that is starting. None of it is stored."""
        return TurnSetting()

    def ended(self, txn: Transaction, session: Session, turn: Turn) -> None:
        """The turn has completed, failed or asked."""

    def abandoned(self, txn: Transaction, session: Session, turn: Turn) -> None:
        """What the turn asked was cancelled or has expired. `turn.asked.abandoned` says so."""


class TurnLifecycle:
    """The ways to end a turn. Each takes a locked session, and tells that session's source."""

    def __init__(self, sources: Mapping[str, SessionSource]) -> None:
        self._sources = sources

    def source_of(self, session: Session) -> SessionSource:
        return self._sources.get(session.origin) or SessionSource()

    def end_with_question(
        self,
        txn: Transaction,
        session: Session,
        turn: Turn,
        request: Request,
        kind: AskKind | None,
    ) -> Turn:
        asked = Asked(request_id=request.id, text=question_in_words(request), kind=kind)
        session = turn_queue.save_session(txn, session, awaits=request.id)
        retire_agent(txn, session.agent_id, waiting_for=request.id)
        return self._end(txn, session, turn, TurnStatus.INPUT_REQUIRED, asked=asked)

    def end_with_reply(self, txn: Transaction, session: Session, turn: Turn, output: str) -> Turn:
        """If the turn leaves a request of its own pending, the session waits for that."""
        turn = turn.model_copy(update={"output": output})
        if not session.one_shot and (request := _left_pending(txn, session)):
            return self.end_with_question(txn, session, turn, request, None)
        retire_agent(txn, session.agent_id)
        return self._end(txn, session, turn, TurnStatus.COMPLETED)

    def leave_to_webhook(self, txn: Transaction, session: Session, turn: Turn) -> Turn:
        """The agent keeps its token and works on at the webhook, until it ends itself."""
        return self._end(txn, session, turn, TurnStatus.COMPLETED)

    def fail(
        self, txn: Transaction, session: Session, turn: Turn, error: str, output: str = ""
    ) -> Turn:
        fields = {"session": session.id, "turn": turn.id, "role": session.role}
        log.warning("failed: %s", error, extra={"fields": fields})
        retire_agent(txn, session.agent_id)
        failure = {"error": error, "error_output": output or None}
        return self._end(txn, session, turn, TurnStatus.FAILED, **failure)

    def give_up(self, txn: Transaction, session: Session, error: str) -> None:
        """Fail the current turn unless it has ended, because whatever ran it is gone."""
        turn = turn_queue.current_turn(txn, session)
        if turn and not turn.ended:
            self.fail(txn, session, turn, error)
        self.release(txn, session.id, session.current)

    def release(self, txn: Transaction, session_id: str, turn_id: str | None) -> None:
        """Let the session's next turn start, if this one is still its current turn."""
        session = Sessions(txn.db).lock(session_id)
        if session and turn_id and session.current == turn_id:
            turn_queue.release(txn, session)

    def _end(
        self, txn: Transaction, session: Session, turn: Turn, status: TurnStatus, **more: object
    ) -> Turn:
        turn = turn_queue.save_turn(txn, turn, status=status, ended_at=txn.now, **more)
        session = turn_queue.save_session(txn, session, due_at=txn.now + TIME_TO_STOP)
        if turn.answers:
            txn.requests.set_stuck(turn.answers, False)
        self.source_of(session).ended(txn, session, turn)
        if turn.by_webhook:  # there is no process to wait for
            self.release(txn, session.id, turn.id)
        return turn


def update_session(turns: TurnLifecycle, txn: Transaction, request: Request, step: Step) -> None:
    """A clarification ends the turn that opens it. An answer starts the session's next turn."""
    if len(request.rules.agent_path) != 1 or request.context.session_id is None:
        return
    if step.type is StepType.REQUESTED and request.payload.intent:
        _end_for_clarification(turns, txn, request)
    elif step.type in CLOSING_STEPS and (session := Sessions(txn.db).lock_awaiting(request.id)):
        session = turn_queue.save_session(txn, session, awaits=None)
        if request.status is Status.ANSWERED:
            _resume(txn, session, request)
        else:
            _abandon(turns, txn, session, request)


def _end_for_clarification(turns: TurnLifecycle, txn: Transaction, request: Request) -> None:
    found = Sessions(txn.db).of_agent(request.rules.agent_path[0])
    if found is None or found.one_shot:
        return
    session = turn_queue.lock_session(txn, found.id)
    turn = turn_queue.current_turn(txn, session)
    if turn and turn.running:
        turns.end_with_question(txn, session, turn, request, None)


def _resume(txn: Transaction, session: Session, request: Request) -> None:
    prompt = answer_prompt(request, txn.say)
    session, _ = turn_queue.add_turn(txn, session, prompt, answers=request.id)
    turn_queue.start_next(txn, session)


def _abandon(turns: TurnLifecycle, txn: Transaction, session: Session, request: Request) -> None:
    turn = Turns(txn.db).that_asked(request.id)
    assert turn and turn.asked
    words = txn.say("turns.abandoned", status=request.status.value)
    asked = turn.asked.model_copy(update={"abandoned": words})
    turn = turn_queue.save_turn(txn, turn, asked=asked)
    mark_agent_ended(txn, session.agent_id)
    turns.source_of(session).abandoned(txn, session, turn)


def _left_pending(txn: Transaction, session: Session) -> Request | None:
    """The newest request of the session's own agent that is still pending."""
    for locked in reversed(txn.requests.pending_in_tree(session.agent_id, lock=True)):
        if locked.rules.agent_path == (session.agent_id,):
            request = lifecycle.apply_deadlines(txn, locked)
            if request.pending:
                return request
    return None
