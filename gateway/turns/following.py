"""What a request's steps mean for the session that asked it, in the transaction of each step."""

from gateway.model.events import Step, StepType
from gateway.model.requests import Request, Status
from gateway.model.turns import Session
from gateway.services import agents
from gateway.services.ledger import Ledger
from gateway.turns import lineup
from gateway.turns.endings import Endings
from gateway.turns.messages import answer_prompt

_CLOSING = frozenset({StepType.ANSWERED, StepType.CANCELLED, StepType.EXPIRED})


class SessionFollower:
    def __init__(self, endings: Endings) -> None:
        self._endings = endings

    def __call__(self, ledger: Ledger, request: Request, step: Step) -> None:
        if len(request.rules.agent_path) != 1 or request.context.session_id is None:
            return
        if step.type is StepType.REQUESTED and request.payload.intent:
            self._end_for_clarification(ledger, request)
        elif step.type in _CLOSING and (session := ledger.tx.sessions.lock_awaiting(request.id)):
            session = lineup.save_session(ledger, session, awaits=None)
            if request.status is Status.ANSWERED:
                _resume(ledger, session, request)
            else:
                self._abandon(ledger, session, request)

    def _end_for_clarification(self, ledger: Ledger, request: Request) -> None:
        found = ledger.tx.sessions.of_agent(request.rules.agent_path[0])
        if found is None or found.one_shot:
            return
        session = lineup.take(ledger, found.id)
        turn = lineup.current_turn(ledger, session)
        if turn and turn.running:
            self._endings.ask(ledger, session, turn, request, None)

    def _abandon(self, ledger: Ledger, session: Session, request: Request) -> None:
        turn = ledger.tx.turns.that_asked(request.id)
        assert turn and turn.asked
        words = ledger.say("turns.abandoned", status=request.status.value)
        asked = turn.asked.model_copy(update={"abandoned": words})
        turn = lineup.save_turn(ledger, turn, asked=asked)
        agents.mark_ended(ledger, session.agent_id)
        self._endings.origin_of(session).abandoned(ledger, session, turn)


def _resume(ledger: Ledger, session: Session, request: Request) -> None:
    prompt = answer_prompt(request, ledger.say)
    session, _ = lineup.add_turn(ledger, session, prompt, answers=request.id)
    lineup.start_next(ledger, session)
