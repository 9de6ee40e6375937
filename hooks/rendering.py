"""Filling an event into a hook's body."""

import json
import re
from typing import Any

from jinja2 import DebugUndefined, Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gateway.model.events import EVENT_FIELDS, Event
from gateway.ports.failures import DeliveryError
from hooks.hook import Hook

PLACEHOLDER_NAMES = (*EVENT_FIELDS, "eventName", "hookName")

_PLACEHOLDER = re.compile(r"\{\{[ \t]*([A-Za-z_][A-Za-z0-9_]*)[ \t]*\}\}")


def _as_text(value: Any) -> str:
    if isinstance(value, str | Undefined):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


JINJA = ImmutableSandboxedEnvironment(undefined=DebugUndefined, finalize=_as_text)


def event_fields(hook: Hook, event: Event) -> dict[str, Any]:
    """The event as a hook sees it: in placeholders, in its event file and in a webhook's body."""
    return {**event.body, "eventName": event.name.value, "hookName": hook.name}


def render(hook: Hook, event: Event) -> str:
    """The hook's body for this event. A Jinja2 body that fails raises `DeliveryError`."""
    fields = event_fields(hook, event)
    if hook.jinja:
        return _render_jinja(hook.body, fields)

    def fill(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return _as_text(fields[name]) if name in fields else placeholder[0]

    # One pass, so that what an asker wrote is never read as a placeholder.
    return _PLACEHOLDER.sub(fill, hook.body)


def _render_jinja(source: str, fields: dict[str, Any]) -> str:
    try:
        return JINJA.from_string(source).render(fields)
    except Exception as error:  # a template's expressions can raise anything
        raise DeliveryError(f"The template failed: {type(error).__name__}: {error}") from error
