"""An interrupt for a graph's own nodes, whose answer carries an edit or a refusal's words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langgraph.types import interrupt

from sayso.integrations.langgraph.pauses import ASKED_BY_A_NODE


@dataclass(frozen=True)
class Reviewed:
    """It is true only if the action was approved. Act on `args`, which may have been edited."""

    args: Mapping[str, Any]
    refusal: str | None = None

    def __bool__(self) -> bool:
        return self.refusal is None


def ask_approval(name: str, args: Mapping[str, Any], description: str | None = None) -> Reviewed:
    """Pause the graph until a person approves, edits or refuses the action `name`."""
    asked = {"type": ASKED_BY_A_NODE, "name": name, "args": dict(args), "description": description}
    match interrupt(asked):
        case {"type": "approve"}:
            return Reviewed(args)
        case {"type": "edit", "edited_action": {"args": edited}}:
            return Reviewed(edited)
        case {"type": "reject", "message": str(message)}:
            return Reviewed({}, message)
        case _:
            return Reviewed({}, "Not run: it was not approved.")
