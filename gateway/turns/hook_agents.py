"""Hooks as an origin. A fire's attempt is the first turn of a fresh session.

That turn runs in the hook's own job, so the hook's `attempts` and `concurrency` govern it.
"""

from collections.abc import Callable
from functools import partial

from gateway.model.turns import Prompt, Session, Turn, TurnStatus
from gateway.ports.failures import DeliveryError, NotStartedError
from gateway.ports.hooks import AgentTask, Hooks, Setting
from gateway.services.agents import HookAgents
from gateway.services.ledger import Ledger
from gateway.turns import lineup, starting
from gateway.turns.endings import INTERRUPTED
from gateway.turns.origins import Origin
from gateway.turns.runner import Runner
from gateway.turns.sessions import open_session

HOOK_ORIGIN = "hook"


class HookOrigin(Origin):
    def __init__(self, hooks: Callable[[], Hooks]) -> None:
        self._hooks = hooks

    def setting(self, ledger: Ledger, session: Session, turn: Turn) -> Setting:
        """From the hook as it is now: its `env` may hold secrets, which are never stored."""
        return self._hooks().setting(session.data["hook"])


class HookTurns:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._core = runner.core
        self._endings = runner.endings

    async def run(self, task: AgentTask) -> None:
        core = self._core
        if await core.transact(partial(self._is_done, task)):
            return
        agent = await HookAgents(core).start(
            task.hook, task.role, task.text, task.responds_to, interactive=task.interactive
        )
        run = await core.transact(partial(self._start, task, agent.agent_id))
        try:
            turn = await self._runner.run(run, task.delivery_id)
        except NotStartedError as error:
            if await core.transact(partial(self._fail, run, str(error))):
                raise
            return
        if turn.status is TurnStatus.FAILED:
            raise DeliveryError(f"{turn.error}\n{turn.error_output or ''}".strip())

    def _is_done(self, task: AgentTask, ledger: Ledger) -> bool:
        """A crash may have come after the turn asked, and a second card would not help."""
        earlier = ledger.tx.sessions.latest(HOOK_ORIGIN, task.delivery_id)
        if earlier is None:
            return False
        session = lineup.take(ledger, earlier.id)
        first = ledger.tx.turns.at(session.id, 1)
        assert first is not None
        if session.current == first.id and not first.by_webhook:
            self._endings.give_up(ledger, session, INTERRUPTED)
        return first.status in (TurnStatus.COMPLETED, TurnStatus.INPUT_REQUIRED)

    def _start(self, task: AgentTask, agent_id: str, ledger: Ledger) -> starting.Run:
        session = open_session(
            ledger,
            agent_id,
            HOOK_ORIGIN,
            key=task.delivery_id,
            data={"hook": task.hook},
            one_shot=not task.interactive,
        )
        prompt = Prompt(text=task.text, event=dict(task.event))
        session, turn = lineup.add_turn(ledger, session, prompt)
        session = lineup.save_session(ledger, session, current=turn.id)
        return starting.start(ledger, session, turn, task.setting)

    def _fail(self, run: starting.Run, error: str, ledger: Ledger) -> bool:
        """False if the webhook asked or replied before its own call failed."""
        session = lineup.take(ledger, run.session.id)
        if session.current == run.turn.id:
            self._endings.give_up(ledger, session, error)
        turn = ledger.tx.turns.get(run.turn.id)
        return turn is None or turn.status is TurnStatus.FAILED
