"""The turn job. It is retried only for as long as its turn has not started."""

import asyncio
from collections import defaultdict
from functools import partial

from gateway.model.jobs import Job
from gateway.model.turns import Session, Turn, TurnStatus
from gateway.ports.failures import DeliveryError, NotStartedError, RefusedError
from gateway.services import agents
from gateway.services.ledger import Ledger
from gateway.turns import lineup, starting
from gateway.turns.endings import INTERRUPTED
from gateway.turns.runner import Runner
from gateway.workers.failures import error_text
from gateway.workers.outages import despite_outages

# Answering a long queue in bulk must not start a process for every answer at once.
_MOST_AT_ONCE_PER_ROLE = 32
# Whoever sent a message is waiting, and can send it again. An answer cannot be given twice.
_TRIES_FOR_A_MESSAGE = 3


class TurnJobs:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._core = runner.core
        self._endings = runner.endings
        self._places: dict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, _MOST_AT_ONCE_PER_ROLE)
        )

    async def __call__(self, job: Job) -> None:
        async with self._places[(job.body or {})["role"]]:
            try:
                if run := await self._core.transact(partial(self._start, job.target)):
                    await self._runner.run(run, job.id)
            except (NotStartedError, RefusedError) as error:
                put_back = partial(self._put_back, job, error)
                if await despite_outages(partial(self._core.transact, put_back)):
                    raise

    def _start(self, turn_id: str, ledger: Ledger) -> starting.Run | None:
        current = _if_current(ledger, turn_id)
        if current is None:
            return None
        session, turn = current
        if turn.status is TurnStatus.QUEUED:
            setting = self._endings.origin_of(session).setting(ledger, session, turn)
            return starting.start(ledger, session, turn, setting)
        # An earlier attempt was cut off. Its command died with it, but a webhook may be at work.
        if not turn.by_webhook:
            self._endings.give_up(ledger, session, INTERRUPTED)
        return None

    def _put_back(self, job: Job, error: DeliveryError, ledger: Ledger) -> bool:
        """Whether to try again."""
        current = _if_current(ledger, job.target)
        if current is None:
            return False
        session, turn = current
        reason = error_text(self._core, error)
        is_hopeless = turn.answers is None and job.attempts >= _TRIES_FOR_A_MESSAGE
        if is_hopeless or isinstance(error, RefusedError):
            self._endings.give_up(ledger, session, reason)
            return False
        agents.retire(ledger, session.agent_id)
        lineup.save_session(ledger, session, due_at=None)
        lineup.save_turn(ledger, turn, status=TurnStatus.QUEUED, error=reason, by_webhook=False)
        if turn.answers:
            ledger.tx.requests.set_stuck(turn.answers, True)
        return True


def _if_current(ledger: Ledger, turn_id: str) -> tuple[Session, Turn] | None:
    seen = ledger.tx.turns.get(turn_id)
    if seen is None:
        return None
    session = lineup.take(ledger, seen.session_id)
    turn = lineup.current_turn(ledger, session)
    return (session, turn) if turn and turn.id == turn_id else None
