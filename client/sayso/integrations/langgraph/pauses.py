"""Reading each shape of interrupt, and wording the answer that it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from langchain_core.messages import AIMessage
from langgraph.types import Interrupt

from sayso.errors import UsageError
from sayso.integrations.reviewing import Ruling
from sayso.integrations.tool_calls import ToolCall
from sayso.results import Json

ASKED_BY_A_NODE = "sayso_approval"

_STOCK_DESCRIPTION = "Tool execution requires approval"


@dataclass(frozen=True)
class Pause:
    """One interrupt. A `plain` one has no calls, and is a yes or no about its `value`."""

    id: str
    shape: Literal["batched", "per_call", "node", "plain"]
    calls: Sequence[ToolCall] = ()
    value: Any = None

    def answer(self, rulings: Sequence[Ruling]) -> Any:
        if self.shape == "plain":
            return all(rulings)
        decisions = [_decision(*pair) for pair in zip(self.calls, rulings, strict=True)]
        return {"decisions": decisions} if self.shape == "batched" else decisions[0]


def read(interrupt: Interrupt[Any]) -> Pause | None:
    """None if it wants something other than an approval."""
    schema = interrupt.response_schema if isinstance(interrupt.response_schema, dict) else {}
    # The id derives from the checkpoint's, so no other run has it and a re-run has it again.
    id_ = interrupt.id
    match interrupt.value:
        case {"action_requests": actions, "review_configs": configs}:
            calls = [
                _call((id_, position), action, config["allowed_decisions"])
                for position, (action, config) in enumerate(zip(actions, configs, strict=True))
            ]
            return Pause(id_, "batched", calls)
        case {"type": "tool_approval"} as action:
            call = _call((id_,), action, _allowed_by(schema), _arguments_schema(schema))
            return Pause(id_, "per_call", [call])
        case {"type": kind} as action if kind == ASKED_BY_A_NODE:
            return Pause(id_, "node", [_call((id_,), action, ("approve", "edit", "reject"))])
        case value if not schema or schema.get("type") == "boolean":
            return Pause(id_, "plain", value=value)
    return None


def with_reasons(pause: Pause, state: object) -> Pause:
    """An interrupt has only its calls. What the model said with them is in the graph's state."""
    messages = state.get("messages") if isinstance(state, Mapping) else None
    if not isinstance(messages, list):
        return pause
    latest = next((it for it in reversed(messages) if isinstance(it, AIMessage)), None)
    if latest is None:
        return pause
    # A subgraph's calls are not in this state, and must not borrow another call's reason.
    made = [(call["name"], call["args"]) for call in latest.tool_calls]
    calls = [
        replace(call, reason=str(latest.text)) if (call.name, call.arguments) in made else call
        for call in pause.calls
    ]
    return replace(pause, calls=calls)


def _call(
    place: tuple[object, ...], action: Json, allowed: Sequence[str], schema: Json | None = None
) -> ToolCall:
    name = action["name"]
    # Checked before anyone is asked: a decision that the middleware refuses sticks to the thread.
    if not {"approve", "reject"} <= set(allowed):
        raise UsageError(
            f'The allowed_decisions of {name} must have "approve" and "reject", '
            "since a person may say no, or say nothing."
        )
    # The middleware's own description repeats the arguments, which an edit would make untrue.
    description = (action.get("description") or "").partition(f"\n\nTool: {name}\nArgs: ")[0]
    description = "" if description == _STOCK_DESCRIPTION else description
    return ToolCall(place, name, action["args"], description, "edit" in allowed, schema)


def _allowed_by(schema: Json) -> list[str]:
    return list(schema.get("discriminator", {}).get("mapping", ()))


def _arguments_schema(schema: Json) -> Json | None:
    """The tool's own schema, from inside that of the decisions."""
    definitions = dict(schema.get("$defs", {}))
    edited = definitions.pop("EditedAction", None)
    if edited is None:
        return None
    arguments: Json = edited["properties"]["args"]
    if reference := arguments.get("$ref"):
        arguments = definitions[reference.rpartition("/")[2]]
    definitions.pop("EditDecision", None)
    return {"$defs": definitions, **arguments}


def _decision(call: ToolCall, ruling: Ruling) -> Json:
    if not ruling:
        return {"type": "reject", "message": ruling.refusal}
    if ruling.edited is None:
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": call.name, "args": dict(ruling.edited)}}
