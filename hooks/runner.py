"""Firing hooks. Each call is one attempt: the outbox retries, and limits how many run at once."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.infra.processes.run import (
    CommandRun,
    describe_failure,
    end_of_output,
    output_of,
    running_command,
)
from gateway.infra.text.units import duration_in_words
from gateway.model.brain import Brain
from gateway.model.events import Event, EventName
from gateway.model.settings import Config
from gateway.ports.failures import DeliveryError, RefusedError, WebhookGoneError
from gateway.ports.hooks import (
    AgentTask,
    Fire,
    HookAgents,
    Notifier,
    Subscriber,
    TurnSetting,
    WebhookCaller,
)
from hooks.hook import CallWebhook, Hook, Notify, RunCommand, StartAgent, matches
from hooks.rendering import event_fields, render


@dataclass(frozen=True)
class _Attempt:
    hook: Hook
    delivery_id: str
    event: Mapping[str, Any]
    text: str  # the rendered body

    @property
    def webhook_body(self) -> dict[str, Any]:
        return {"text": self.text, "event": self.event}


@dataclass(frozen=True, kw_only=True)
class HookRunner:
    config: Callable[[], Config]
    brain: Callable[[], Brain]
    hooks: Callable[[], Mapping[str, Hook]]
    agents: HookAgents
    call_webhook: WebhookCaller
    notify: Notifier

    def has(self, name: str) -> bool:
        return name in self.hooks()

    def listen_to(self, name: EventName) -> bool:
        return any(hook.event == name for hook in self.hooks().values())

    def subscribers(self, event: Event) -> Sequence[Subscriber]:
        return [
            Subscriber(hook.name, hook.attempts, hook.concurrency)
            for hook in self.hooks().values()
            if matches(hook, event)
        ]

    async def fire(self, fire: Fire) -> None:
        hook = self.hooks().get(fire.hook)
        if hook is None:
            raise RefusedError(f"The hook {fire.hook} is no longer in the brain directory.")
        event, text = event_fields(hook, fire.event), render(hook, fire.event)
        attempt = _Attempt(hook, fire.delivery_id, event, text)
        match hook.action:
            case StartAgent() as action:
                await self._start_agent(attempt, action)
            case RunCommand(command):
                await run_command(self._command_run(attempt, command))
            case CallWebhook(name):
                await _send(hook, self.call_webhook(name, fire.delivery_id, attempt.webhook_body))
            case Notify(chat):
                # A Jinja2 body may choose to say nothing, and no chat takes an empty message.
                if text.strip():
                    await _send(hook, self.notify(chat, text, fire.delivery_id))

    def setting(self, hook: str) -> TurnSetting:
        found = self.hooks().get(hook)
        return TurnSetting(env=found.env, timeout=found.timeout) if found else TurnSetting()

    async def _start_agent(self, attempt: _Attempt, action: StartAgent) -> None:
        hook, role = attempt.hook, self.brain().roles.get(action.role)
        if role is None or not role.can_run(self.config().default_run):
            raise DeliveryError(f"Nothing runs the role {action.role} now. Run `sayso check`.")
        task = AgentTask(
            hook=hook.name,
            role=role.name,
            text=attempt.text,
            event=attempt.event,
            delivery_id=attempt.delivery_id,
            responds_to=attempt.event["hitlId"] if hook.event == EventName.RESPONDED else None,
            interactive=action.interactive,
            setting=self.setting(hook.name),
        )
        await self.agents.run(task)

    def _command_run(self, attempt: _Attempt, command: tuple[str, ...]) -> CommandRun:
        hook, config = attempt.hook, self.config()
        ours = {"SAYSO_URL": config.server.local_url, "SAYSO_DELIVERY_ID": attempt.delivery_id}
        return CommandRun(
            command=command,
            stdin=f"{attempt.text}\n",
            timeout=hook.timeout,
            cwd=config.brain_dir,
            env={**hook.env, **ours},
            files={"SAYSO_EVENT_FILE": json.dumps(attempt.event, ensure_ascii=False)},
            secrets=[*config.secrets, *hook.env.values()],
        )


async def run_command(run: CommandRun) -> None:
    """Raises `DeliveryError`, with the end of the output, unless the command exits with 0."""
    async with running_command(run) as group:
        ended = await group.wait(run.timeout.total_seconds())
    if fault := describe_failure(run, ended):
        raise DeliveryError(f"{fault}\n{end_of_output(output_of(run, ended))}".strip())


async def _send(hook: Hook, sending: Awaitable[None]) -> None:
    try:
        async with asyncio.timeout(hook.timeout.total_seconds()):
            await sending
    except TimeoutError:
        raise DeliveryError(f"It timed out after {duration_in_words(hook.timeout)}.") from None
    except WebhookGoneError:
        raise
    except RefusedError as error:
        # A hook gets all its attempts, as someone may mend its target in between.
        raise DeliveryError(str(error)) from error
