"""Whom the bridge acts as: the model's own credential, or an agent that lasts as long as it."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import FrameType

from sayso.calls import agents
from sayso.cli import terminal
from sayso.cli.exits import exit_for_signal
from sayso.drivers import perform
from sayso.endpoint import Endpoint
from sayso.errors import ForbiddenError, SaysoError, UsageError
from sayso.fields import AgentFields
from sayso.mcp_bridge import upstream
from sayso.results import Agent, Json

# Clients give a server only a few seconds to exit.
_PARTING_SECONDS = 1.5
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass(frozen=True)
class Identity:
    endpoint: Endpoint
    introduction: Json
    gate: str | None = None


@contextmanager
def acting_for(given: Endpoint, name: str | None, fields: AgentFields) -> Iterator[Identity]:
    try:
        introduction = perform(given, upstream.introduce())
    except ForbiddenError as refusal:
        agent = _register(given, name, fields, refusal)
    else:
        if name or fields:
            raise UsageError(
                "A model already holds this token, so no agent is registered, and the flags that "
                "describe one would do nothing. Leave them out, or use an asking key."
            )
        with _on_leaving(lambda: None):
            yield Identity(given, introduction)
        return
    with _on_leaving(lambda: _end(given, agent)):
        own = replace(given, token=agent.token)
        yield Identity(own, perform(own, upstream.introduce()))


@contextmanager
def acting_at_gate(
    given: Endpoint, gate: str, name: str | None, fields: AgentFields
) -> Iterator[Identity]:
    """As the credential itself unless an agent is described, so a held call outlives a restart."""
    introduction = perform(given, upstream.introduce(gate))
    if name or fields:
        with acting_for(given, name, fields) as agent:
            yield Identity(agent.endpoint, introduction, gate)
    else:
        with _on_leaving(lambda: None):
            yield Identity(given, introduction, gate)


def _register(
    given: Endpoint, name: str | None, fields: AgentFields, refusal: ForbiddenError
) -> Agent:
    if refusal.detail.get("rule") != "model_only":
        raise refusal
    try:
        return perform(given, agents.register_agent(name or "mcp", **fields))
    except ForbiddenError as error:
        if error.detail.get("rule") != "separation":
            raise
        raise UsageError(
            "This key decides as a person or supervisor, so a model may hold it only if the "
            "gateway's config marks it `model: true`. Mark it so, or use an asking key."
        ) from error


def _end(given: Endpoint, agent: Agent) -> None:
    """Its open questions are withdrawn, since nobody is left to hear the answers."""
    try:
        perform(replace(given, retry_for=_PARTING_SECONDS), agents.end_agent(agent))
    except SaysoError as error:
        terminal.tell(f"The agent {agent.agent_id} was not ended. {error}")


@contextmanager
def _on_leaving(farewell: Callable[[], None]) -> Iterator[None]:
    def part() -> None:
        for each in _SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        farewell()

    def leave(number: int, frame: FrameType | None) -> None:
        part()
        # An exception would wait for the thread that reads standard input, which nothing wakes.
        os._exit(exit_for_signal(number))

    for each in _SIGNALS:
        signal.signal(each, leave)
    try:
        yield
    finally:
        part()
