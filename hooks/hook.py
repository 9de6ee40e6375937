"""A hook, as its file describes it once it has been checked, and the events that it matches."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from gateway.model.chats import Chat
from gateway.model.events import Event, EventName


@dataclass(frozen=True)
class StartAgent:
    role: str
    interactive: bool = False


@dataclass(frozen=True)
class RunCommand:
    command: tuple[str, ...]


@dataclass(frozen=True)
class CallWebhook:
    name: str


@dataclass(frozen=True)
class Notify:
    chat: Chat


Action = StartAgent | RunCommand | CallWebhook | Notify


@dataclass(frozen=True)
class Hook:
    name: str  # its path under the brain directory, without `.hook.md`
    event: EventName
    action: Action
    body: str = ""
    jinja: bool = False
    # By field, the values of which it must match one.
    filter: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: timedelta = timedelta(minutes=10)
    attempts: int = 5
    concurrency: int = 4

    def describe_action(self) -> str:
        match self.action:
            case StartAgent(role, interactive):
                return f"agent {role} (interactive)" if interactive else f"agent {role}"
            case RunCommand(command):
                return f"run {shlex.join(command)}"
            case CallWebhook(name):
                return f"webhook {name}"
            case Notify(chat):
                return f"notify {chat}"


@dataclass(frozen=True)
class Mismatch:
    """A field of a hook's filter that an event does not pass."""

    field: str
    wanted: tuple[Any, ...]
    found: Any  # None: the event has no such field


def matches(hook: Hook, event: Event) -> bool:
    return hook.event == event.name and not mismatches(hook, event)


def mismatches(hook: Hook, event: Event) -> list[Mismatch]:
    tests = ((name, wanted, _field_of(event, name)) for name, wanted in hook.filter.items())
    return [
        Mismatch(name, wanted, found)
        for name, wanted, found in tests
        if not _matches_any(wanted, found)
    ]


def _field_of(event: Event, name: str) -> Any:
    outer, _, inner = name.partition(".")
    found = event.body.get(outer)
    return found.get(inner) if inner and found else found


def _matches_any(wanted: Sequence[Any], field: Any) -> bool:
    present = field if isinstance(field, list | tuple) else [field]
    return any(value in present for value in wanted)
