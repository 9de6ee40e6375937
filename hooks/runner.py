"""Firing hooks. Each call is one attempt: the outbox retries, and limits how many run at once."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import durationpy

from gateway.model.brain import Brain, Role
from gateway.model.events import Event, EventName
from gateway.model.settings import Config
from gateway.ports.failures import DeliveryError, RefusedError
from gateway.ports.hooks import AgentPass, Fire, HookAgents, Notifier, Subscriber, WebhookCaller
from hooks.hook import CallWebhook, Hook, Notify, RunCommand, StartAgent, can_start
from hooks.jobs import Job, run_job
from hooks.matching import matches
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
    config: Config
    brain: Callable[[], Brain]
    hooks: Callable[[], Mapping[str, Hook]]
    agents: HookAgents
    webhooks: WebhookCaller
    notifier: Notifier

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
            case StartAgent(role):
                await self._start_agent(attempt, role)
            case RunCommand(command):
                await run_job(self._job(attempt, command))
            case CallWebhook(name):
                await _send(hook, self.webhooks.call(name, fire.delivery_id, attempt.webhook_body))
            case Notify(chat):
                # A Jinja2 body may choose to say nothing, and no chat takes an empty message.
                if text.strip():
                    await _send(hook, self.notifier.notify(chat, text, fire.delivery_id))

    async def _start_agent(self, attempt: _Attempt, role_name: str) -> None:
        role = self.brain().roles.get(role_name)
        if role is None or not can_start(role, self.config):
            raise DeliveryError(f"Nothing runs the role {role_name} now. Run `sayso check`.")
        on_close = attempt.hook.event == EventName.RESPONDED
        responds_to = attempt.event["hitlId"] if on_close else None
        agent = await self.agents.start(attempt.hook.name, role.name, attempt.text, responds_to)
        lives_on = False
        try:
            if role.webhook:
                body = {**attempt.webhook_body, "agent": self._introduction(role, agent)}
                await _send(
                    attempt.hook, self.webhooks.call(role.webhook, attempt.delivery_id, body)
                )
                lives_on = True
            else:
                await run_job(self._agent_job(attempt, role, agent))
        finally:
            if not lives_on:
                await self.agents.end(agent.agent_id)

    def _introduction(self, role: Role, agent: AgentPass) -> dict[str, str]:
        return {
            "agentId": agent.agent_id,
            "role": role.name,
            "instructions": role.instructions,
            "url": self.config.server.url,
            "token": agent.token,
        }

    def _job(self, attempt: _Attempt, command: tuple[str, ...]) -> Job:
        hook = attempt.hook
        ours = {"SAYSO_URL": self.config.server.local_url, "SAYSO_DELIVERY_ID": attempt.delivery_id}
        return Job(
            command=command,
            stdin=f"{attempt.text}\n",
            timeout=hook.timeout,
            cwd=self.config.brain_dir,
            env={**hook.env, **ours},
            files={"SAYSO_EVENT_FILE": json.dumps(attempt.event, ensure_ascii=False)},
            secrets=[*self.config.secrets, *hook.env.values()],
        )

    def _agent_job(self, attempt: _Attempt, role: Role, agent: AgentPass) -> Job:
        job = self._job(attempt, role.run or self.config.default_run)
        ours = {"SAYSO_TOKEN": agent.token, "SAYSO_AGENT_ID": agent.agent_id}
        return replace(
            job,
            cwd=role.workdir,
            env={**role.env, **job.env, **ours},
            files={**job.files, "SAYSO_INSTRUCTIONS_FILE": role.instructions},
            secrets=[*job.secrets, *role.env.values(), agent.token],
        )


async def _send(hook: Hook, sending: Awaitable[None]) -> None:
    try:
        async with asyncio.timeout(hook.timeout.total_seconds()):
            await sending
    except TimeoutError:
        raise DeliveryError(f"It timed out after {durationpy.to_str(hook.timeout)}.") from None
    except RefusedError as error:
        # A hook gets all its attempts, as someone may mend its target in between.
        raise DeliveryError(str(error)) from error
