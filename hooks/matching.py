"""Whether an event is one that a hook waits for."""

from collections.abc import Sequence
from typing import Any

from gateway.model.events import Event
from hooks.hook import Hook


def matches(hook: Hook, event: Event) -> bool:
    return hook.event == event.name and all(
        name in event.body and _matches_any(wanted, event.body[name])
        for name, wanted in hook.filter.items()
    )


def _matches_any(wanted: Sequence[Any], field: Any) -> bool:
    present = field if isinstance(field, list | tuple) else [field]
    return any(value in present for value in wanted)
