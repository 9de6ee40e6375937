"""One use of a tool by Claude, and reading it from what a PreToolUse hook is sent."""

import json
from dataclasses import dataclass
from typing import Any, Self

from sayso.errors import UsageError
from sayso.results import Json

EVENT = "PreToolUse"


@dataclass(frozen=True)
class ToolUse:
    id: str
    tool: str
    input: Json
    folder: str
    """Where it would run. Claude may have moved there from the project's root."""
    project: str
    session_id: str | None = None
    agent_id: str | None = None
    """Set only inside a sub-agent."""
    agent_type: str | None = None

    @classmethod
    def from_hook(cls, sent: bytes, project: str | None) -> Self:
        try:
            payload = json.loads(sent)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"The hook's input is not JSON ({error}).") from None
        if not isinstance(payload, dict) or payload.get("hook_event_name") != EVENT:
            raise UsageError(f"The hook's input is not a {EVENT} event, the only one it takes.")
        if not isinstance(payload.get("tool_input"), dict):
            raise UsageError("The hook's input has no object in tool_input.")
        folder = _required(payload, "cwd")
        return cls(
            id=_required(payload, "tool_use_id"),
            tool=_required(payload, "tool_name"),
            input=payload["tool_input"],
            folder=folder,
            project=project or folder,
            session_id=_required(payload, "session_id"),
            agent_id=_optional(payload, "agent_id"),
            agent_type=_optional(payload, "agent_type"),
        )


def _required(payload: dict[str, Any], name: str) -> str:
    value = payload.get(name)
    if not isinstance(value, str) or not value:
        raise UsageError(f"The hook's input has no text in {name}.")
    return value


def _optional(payload: dict[str, Any], name: str) -> str | None:
    return _required(payload, name) if payload.get(name) else None
