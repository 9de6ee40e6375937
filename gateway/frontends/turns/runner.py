"""Running a turn: marking it as running, gathering what it is given, and calling its role.

A turn runs at most once, because it is marked as running before anything starts.
"""

import asyncio
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from gateway.core.context import AppContext
from gateway.core.logic.views import event_of
from gateway.core.outbox.retries import retry_while_db_down
from gateway.core.transaction import Transaction
from gateway.features.agents.logic import outlived_its_key
from gateway.features.agents.sql import Agents
from gateway.features.secrets.scrubbing import held_by_agent, hold_for_tree
from gateway.features.secrets.sql import Secrets
from gateway.frontends.turns import turn_queue
from gateway.frontends.turns.lifecycle import (
    INTERRUPTED,
    TIME_TO_STOP,
    TurnLifecycle,
)
from gateway.frontends.turns.model import Session, Turn, TurnStatus
from gateway.frontends.turns.prompts import chosen_id, history
from gateway.frontends.turns.sessions import wait_for_end
from gateway.frontends.turns.sql import Turns
from gateway.infra.processes.group import Exit, Group
from gateway.infra.processes.run import (
    CommandRun,
    describe_failure,
    end_of_output,
    output_of,
    running_command,
)
from gateway.infra.text.units import duration_in_words
from gateway.infra.webhooks import Webhooks
from gateway.model.brain import Role
from gateway.model.errors import SecretUnreadableError, UnavailableError
from gateway.model.events import EventName
from gateway.model.requests import Request
from gateway.model.secrets import SECRET_REF, HiddenSecret
from gateway.model.settings import Config
from gateway.model.tokens import hash_token, new_token
from gateway.ports.failures import DeliveryError, NotStartedError, RefusedError
from gateway.ports.hooks import TurnSetting

_DEFAULT_TIMEOUT = timedelta(minutes=10)

# A command that has asked gets this long to read the gateway's reply, and to exit by itself.
_GRACE_SECONDS = 0.5
_OUTAGE_SECONDS = 1

T = TypeVar("T")
_Ending = Callable[[Transaction, Session, Turn], object]


@dataclass(frozen=True, repr=False)
class Run:
    """A turn that has just been marked as running."""

    session: Session
    turn: Turn
    role: Role
    message: str
    token: str
    timeout: timedelta
    event: Mapping[str, Any]
    history: list[dict[str, str]]
    env: Mapping[str, str]  # what its source adds
    answer: str | None
    secrets: Mapping[str, str]  # those in the answer, by environment variable
    scrubbed: tuple[HiddenSecret, ...]  # the secrets of its session and of its key


def start_turn(txn: Transaction, session: Session, turn: Turn, setting: TurnSetting) -> Run:
    """Raises `NotStartedError` if it may start later, and `RefusedError` if it never will."""
    if (restored_at := txn.facts.restored_at()) and turn.created_at < restored_at:
        raise RefusedError("The gateway was restored from a backup, so this turn may have run.")
    role = txn.brain.roles.get(session.role)
    if role is None or not role.can_run(txn.config.default_run):
        raise NotStartedError(f"Nothing runs the role {session.role} now. Run `sayso check`.")
    answered = txn.requests.get(turn.answers) if turn.answers else None
    if answered and (lapsed := answered.as_of(txn.now).lapsed):
        raise RefusedError(f"The approval was {lapsed} before this turn could start. Ask again.")
    may_see = role.gets_secrets or setting.may_learn_secrets
    refs = _secret_refs(answered) if answered and may_see else {}
    secrets = {name: _read_secret(txn, answered, ref) for name, ref in refs.items() if answered}
    timeout = min(filter(None, (role.timeout, setting.timeout)), default=_DEFAULT_TIMEOUT)

    agents, token = Agents(txn.db), new_token("agent")
    agent = agents.get(session.agent_id)
    assert agent is not None
    if outlived_its_key(agent, agents.key_digest(agent.id), txn.config, txn.cipher):
        raise RefusedError("The key that sent this is gone, or has a new token.")
    agent = agent.model_copy(update={"ended_at": None, "turn_id": turn.id})
    agents.save(agent, hash_token(token))
    by_webhook = role.webhook is not None
    due_at = txn.now + timeout + (timedelta() if by_webhook else TIME_TO_STOP)
    earlier = Turns(txn.db).of_session(session.id)[: turn.position - 1]
    return Run(
        session=turn_queue.save_session(txn, session, due_at=due_at),
        turn=turn_queue.save_turn(
            txn, turn, status=TurnStatus.RUNNING, error=None, by_webhook=by_webhook
        ),
        role=role,
        message="\n\n".join(filter(None, (setting.preface, turn.prompt.text))),
        token=token,
        timeout=timeout,
        event=_event(turn, answered),
        history=[*history(earlier), *turn.prompt.earlier],
        env=setting.env,
        answer=chosen_id(answered) if answered else None,
        secrets=secrets if role.gets_secrets else {},
        scrubbed=held_by_agent(agent, txn, txn.cipher),
    )


@dataclass(frozen=True)
class TurnRunner:
    ctx: AppContext
    turns: TurnLifecycle
    webhooks: Webhooks

    async def run(self, run: Run, delivery_id: str) -> Turn:
        """Raises `NotStartedError`, and leaves the turn to the caller, if it could not start."""
        if run.role.webhook:
            return await self._call_webhook(run, run.role.webhook, delivery_id)
        command = _as_command(run, delivery_id, self.ctx.config)
        try:
            ended = await self._run_command(run, command)
        except NotStartedError:
            raise
        except BaseException:
            await self.ctx.write(partial(self._finish, run, self._failure(INTERRUPTED)))
            raise
        ending = await asyncio.to_thread(self._ending_for, run, command, ended)
        return await self._write_with_retries(partial(self._finish, run, ending))

    async def _run_command(self, run: Run, command: CommandRun) -> Exit:
        async with running_command(command) as group:
            watching = asyncio.create_task(self._stop_once_ended(run, group))
            try:
                return await group.wait(run.timeout.total_seconds())
            finally:
                watching.cancel()

    async def _stop_once_ended(self, run: Run, group: Group) -> None:
        """A signal tells of the end, because the turn may have asked at another replica."""
        if run.turn.answers:
            await self._write_with_retries(partial(_clear_stuck, run))
        while True:
            try:
                turn = await wait_for_end(self.ctx, run.turn.id, run.timeout.total_seconds())
            except UnavailableError:
                turn = run.turn
            if turn is None or turn.ended:
                break
            await asyncio.sleep(_OUTAGE_SECONDS)
        await asyncio.sleep(_GRACE_SECONDS)
        group.stop()

    def _ending_for(self, run: Run, command: CommandRun, ended: Exit) -> _Ending:
        redact = self.ctx.redactor.also_hiding(run.scrubbed).text
        if fault := describe_failure(command, ended):
            return self._failure(fault, end_of_output(redact(output_of(command, ended))))
        return partial(self.turns.end_with_reply, output=redact(ended.reply.decode()).strip())

    def _failure(self, error: str, output: str = "") -> _Ending:
        return partial(self.turns.fail, error=error, output=output)

    async def _call_webhook(self, run: Run, webhook: str, delivery_id: str) -> Turn:
        body = _as_webhook_body(run, self.ctx.config)
        try:
            async with asyncio.timeout(run.timeout.total_seconds()):
                await self.webhooks.call(webhook, delivery_id, body)
        except TimeoutError:
            raise NotStartedError(f"It timed out after {duration_in_words(run.timeout)}.") from None
        except DeliveryError as error:
            raise NotStartedError(str(error), retry_after=error.retry_after) from error
        if run.session.one_shot:
            return await self._write_with_retries(
                partial(self._finish, run, self.turns.leave_to_webhook)
            )
        await self._write_with_retries(partial(_clear_stuck, run))
        return run.turn

    def _finish(self, run: Run, ending: _Ending, txn: Transaction) -> Turn:
        """A turn that has already asked or replied stays as it is, however its command exits."""
        session = turn_queue.lock_session(txn, run.session.id)
        turn = turn_queue.current_turn(txn, session)
        if turn and turn.id == run.turn.id and turn.running:
            ending(txn, session, turn)
        self.turns.release(txn, session.id, run.turn.id)
        return Turns(txn.db).get(run.turn.id) or run.turn

    async def _write_with_retries(self, work: Callable[[Transaction], T]) -> T:
        """A turn cannot be run again, so its result must outlast a database outage."""
        return await retry_while_db_down(partial(self.ctx.write, work))


def _event(turn: Turn, answered: Request | None) -> Mapping[str, Any]:
    if answered is None:
        return turn.prompt.event or {}
    event = event_of(EventName.RESPONDED, answered)
    return {**event.body, "eventName": event.name.value}


def _secret_refs(request: Request) -> dict[str, str]:
    data = (request.response.data if request.response else None) or {}
    names = [name for name in request.payload.secret_fields or () if data.get(name)]
    refs = {"SAYSO_SECRET": data[names[0]][SECRET_REF]} if names else {}
    if len(request.payload.secret_fields or ()) > 1:
        for name in names:
            refs[f"SAYSO_SECRET_{re.sub('[^A-Z0-9]', '_', name.upper())}"] = data[name][SECRET_REF]
    return refs


def _read_secret(txn: Transaction, request: Request, ref: str) -> str:
    encrypted = Secrets(txn.db).get(ref, txn.now)
    if encrypted is None:
        raise RefusedError("The secret expired before this turn could start. Ask for it again.")
    try:
        value = txn.cipher.decrypt(encrypted)
    except SecretUnreadableError as error:
        raise NotStartedError(error.message) from None
    if "\0" in value:
        raise RefusedError("The secret holds a NUL, which no environment variable can.")
    hold_for_tree(txn, request, ref, value)
    return value


def _as_command(run: Run, delivery_id: str, config: Config) -> CommandRun:
    role = run.role
    ours = {
        "SAYSO_URL": config.server.local_url,
        "SAYSO_TOKEN": run.token,
        "SAYSO_AGENT_ID": run.session.agent_id,
        "SAYSO_DELIVERY_ID": delivery_id,
        "SAYSO_SESSION_ID": run.session.id,
        "SAYSO_TURN_ID": run.turn.id,
        **run.secrets,
    }
    if run.answer is not None:
        ours["SAYSO_ANSWER"] = run.answer.replace("\0", "\ufffd")
    return CommandRun(
        command=role.run or config.default_run,
        stdin=f"{run.message}\n",
        timeout=run.timeout,
        cwd=role.workdir,
        env={**role.env, **run.env, **ours},
        files={
            "SAYSO_EVENT_FILE": json.dumps(run.event, ensure_ascii=False),
            "SAYSO_HISTORY_FILE": json.dumps(run.history, ensure_ascii=False),
            "SAYSO_INSTRUCTIONS_FILE": role.instructions,
        },
        secrets=[*config.secrets, *role.env.values(), *run.env.values(), run.token],
        replies=not run.session.one_shot,
        mark=f"SAYSO_TURN_ID={run.turn.id}",
    )


def _as_webhook_body(run: Run, config: Config) -> dict[str, Any]:
    """A webhook has no environment, so it gets no secret's value."""
    return {
        "text": run.message,
        "event": run.event,
        "agent": {
            "agentId": run.session.agent_id,
            "role": run.role.name,
            "instructions": run.role.instructions,
            "url": config.server.url,
            "token": run.token,
        },
        "turn": {"turnId": run.turn.id, "sessionId": run.session.id, "history": run.history},
    }


def _clear_stuck(run: Run, txn: Transaction) -> None:
    if run.turn.answers:
        txn.requests.set_stuck(run.turn.answers, False)
