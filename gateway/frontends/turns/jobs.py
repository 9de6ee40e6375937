"""The background work of turns: the turn job, the first turn of a hook's agent, and chores."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from gateway.core.context import AppContext
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.agents.service import retire_agent, start_hook_agent
from gateway.features.queue.jobs import BATCH, prune_in_batches
from gateway.frontends.turns import turn_queue
from gateway.frontends.turns.lifecycle import INTERRUPTED, SessionSource, TurnLifecycle
from gateway.frontends.turns.model import Prompt, Session, Turn, TurnStatus
from gateway.frontends.turns.runner import Run, TurnRunner, start_turn
from gateway.frontends.turns.sessions import open_session
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.model import clock
from gateway.model.jobs import Job
from gateway.ports.failures import DeliveryError, NotStartedError, RefusedError
from gateway.ports.hooks import AgentTask, Hooks, TurnSetting

HOOK_SOURCE = "hook"

# Answering a long queue in bulk must not start a process for every answer at once.
_MOST_AT_ONCE_PER_ROLE = 32
# Whoever sent a message is waiting, and can send it again. An answer cannot be given twice.
_TRIES_FOR_A_MESSAGE = 3

_NO_REPLY = (
    "The role's webhook neither replied nor asked within its timeout. "
    "It must end each turn with POST /v1/turn/reply or /v1/turn/ask."
)


class TurnJob:
    """Runs a session's current turn, and queues it again if it could not start."""

    def __init__(self, runner: TurnRunner) -> None:
        self._runner = runner
        self._ctx = runner.ctx
        self._turns = runner.turns
        self._limits: dict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, _MOST_AT_ONCE_PER_ROLE)
        )

    async def __call__(self, job: Job) -> None:
        async with self._limits[(job.body or {})["role"]]:
            try:
                if run := await self._ctx.write(partial(self._start, job.target)):
                    await self._runner.run(run, job.id)
            except (NotStartedError, RefusedError) as error:
                put_back = partial(self._put_back, job, error)
                if await retry_while_db_down(partial(self._ctx.write, put_back)):
                    raise

    def _start(self, turn_id: str, txn: Transaction) -> Run | None:
        current = _lock_if_current(txn, turn_id)
        if current is None:
            return None
        session, turn = current
        if turn.status is TurnStatus.QUEUED:
            setting = self._turns.source_of(session).setting(txn, session, turn)
            return start_turn(txn, session, turn, setting)
        # An earlier attempt was cut off. Its command died with it, but a webhook may be at work.
        if not turn.by_webhook:
            self._turns.give_up(txn, session, INTERRUPTED)
        return None

    def _put_back(self, job: Job, error: DeliveryError, txn: Transaction) -> bool:
        """Queue the turn again or fail it, and return whether to try again."""
        current = _lock_if_current(txn, job.target)
        if current is None:
            return False
        session, turn = current
        reason = error_text(self._ctx, error)
        is_out_of_tries = turn.answers is None and job.attempts >= _TRIES_FOR_A_MESSAGE
        if is_out_of_tries or isinstance(error, RefusedError):
            self._turns.give_up(txn, session, reason)
            return False
        retire_agent(txn, session.agent_id)
        turn_queue.save_session(txn, session, due_at=None)
        turn_queue.save_turn(txn, turn, status=TurnStatus.QUEUED, error=reason, by_webhook=False)
        if turn.answers:
            txn.requests.set_stuck(turn.answers, True)
        return True


class HookSource(SessionSource):
    def __init__(self, hooks: Callable[[], Hooks]) -> None:
        self._hooks = hooks

    def setting(self, txn: Transaction, session: Session, turn: Turn) -> TurnSetting:
        """It is read from the hook each time, because `env` may hold secrets and is not stored."""
        return self._hooks().setting(session.data["hook"])


class HookTurns:
    """Each attempt to fire a hook that starts an agent is the first turn of a new session.

    That turn runs in the hook's own job, so the hook's `attempts` and `concurrency` govern it.
    """

    def __init__(self, runner: TurnRunner) -> None:
        self._runner = runner
        self._ctx = runner.ctx
        self._turns = runner.turns

    async def run(self, task: AgentTask) -> None:
        ctx = self._ctx
        if await ctx.write(partial(self._is_done, task)):
            return
        agent = await start_hook_agent(
            ctx, task.hook, task.role, task.text, task.responds_to, interactive=task.interactive
        )
        run = await ctx.write(partial(self._start, task, agent.agent_id))
        try:
            turn = await self._runner.run(run, task.delivery_id)
        except NotStartedError as error:
            if await ctx.write(partial(self._fail, run, str(error))):
                raise
            return
        if turn.status is TurnStatus.FAILED:
            raise DeliveryError(f"{turn.error}\n{turn.error_output or ''}".strip())

    def _is_done(self, task: AgentTask, txn: Transaction) -> bool:
        """A crash may have come after the turn asked, and a second card would not help."""
        earlier = Sessions(txn.db).lock_latest(HOOK_SOURCE, task.delivery_id)
        if earlier is None:
            return False
        session = turn_queue.lock_session(txn, earlier.id)
        first = Turns(txn.db).at(session.id, 1)
        assert first is not None
        if session.current == first.id and not first.by_webhook:
            self._turns.give_up(txn, session, INTERRUPTED)
        return first.status in (TurnStatus.COMPLETED, TurnStatus.INPUT_REQUIRED)

    def _start(self, task: AgentTask, agent_id: str, txn: Transaction) -> Run:
        session = open_session(
            txn,
            agent_id,
            HOOK_SOURCE,
            key=task.delivery_id,
            data={"hook": task.hook},
            one_shot=not task.interactive,
        )
        prompt = Prompt(text=task.text, event=dict(task.event))
        session, turn = turn_queue.add_turn(txn, session, prompt)
        session = turn_queue.save_session(txn, session, current=turn.id)
        return start_turn(txn, session, turn, task.setting)

    def _fail(self, run: Run, error: str, txn: Transaction) -> bool:
        """False if the webhook asked or replied before its own call failed."""
        session = turn_queue.lock_session(txn, run.session.id)
        if session.current == run.turn.id:
            self._turns.give_up(txn, session, error)
        turn = Turns(txn.db).get(run.turn.id)
        return turn is None or turn.status is TurnStatus.FAILED


async def sweep_turns(ctx: AppContext, turns: TurnLifecycle) -> None:
    """Fail the overdue turns: those of a silent webhook, or of a gateway that died."""

    def overdue(tables: Tables) -> list[str]:
        return Sessions(tables.db).due(clock.now(), BATCH)

    while due := await ctx.read(overdue, by_key=True):
        for session_id in due:
            await ctx.write(partial(_give_up_if_due, turns, session_id))


async def prune_sessions(ctx: AppContext) -> None:
    await prune_in_batches(ctx, lambda tables, cutoff: Sessions(tables.db).prune(cutoff, BATCH))


def _give_up_if_due(turns: TurnLifecycle, session_id: str, txn: Transaction) -> None:
    session = turn_queue.lock_session(txn, session_id)
    turn = turn_queue.current_turn(txn, session)
    if turn and session.due_at and session.due_at <= txn.now:
        turns.give_up(txn, session, _NO_REPLY if turn.by_webhook else INTERRUPTED)


def _lock_if_current(txn: Transaction, turn_id: str) -> tuple[Session, Turn] | None:
    unlocked = Turns(txn.db).get(turn_id)
    if unlocked is None:
        return None
    session = turn_queue.lock_session(txn, unlocked.session_id)
    turn = turn_queue.current_turn(txn, session)
    return (session, turn) if turn and turn.id == turn_id else None
