"""A framework's tool call, and the card that shows it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sayso.call_json import call_json
from sayso.integrations.reviewing import Proposal
from sayso.results import Json
from sayso.text import sendable

LONGEST_PLAIN_TEXT = 200
LONGEST_REASON = 1000  # more would crowd the call off its card

_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}


@dataclass(frozen=True)
class ToolCall:
    place: tuple[object, ...]
    """Which run, step and call this is. Call ids alone repeat from one run to another."""
    name: str
    arguments: Json | str
    description: str | None = None
    editable: bool = False
    schema: Json | None = None
    reason: str | None = None
    """What the model said as it made the call."""


def parse_arguments(text: str) -> Json | str:
    """What a model wrote need not be JSON, and is then shown as it stands."""
    try:
        parsed = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, dict) else text


def proposal_for(call: ToolCall, fields: Mapping[str, Any], producer: str) -> Proposal:
    arguments = _in_one_order(call.arguments)
    as_text = arguments if isinstance(arguments, str) else None
    shown = call_json(call.name, arguments if as_text is None else {})
    reason = sendable((call.reason or "").strip(), LONGEST_REASON)
    fields = dict(fields)
    on_question = fields.pop("on_question", None)
    plain = Proposal(
        identity=json.dumps([producer, *call.place, shown, as_text]),
        title=f"Run {shown['name']}?",
        call=shown,
        operation=as_text,
        fields=fields,
        extras={
            "producer": producer,
            "message": call.description or None,
            "reason": reason or None,
        },
        on_question=on_question,
    )
    # An edit sends every value back, so each must be one that JSON carries unchanged.
    if not (call.editable and arguments and shown["arguments"] == arguments):
        return plain
    editable = {"schema": call.schema or _schema_like(arguments)}
    return replace(plain, fields={**fields, "editable": editable}, fallback=plain)


def _in_one_order(value: Any) -> Any:
    """A store may reorder a saved state's keys, and the card must be the same all the same."""
    if isinstance(value, Mapping):
        return {key: _in_one_order(value[key]) for key in sorted(value, key=str)}
    return [_in_one_order(item) for item in value] if isinstance(value, list) else value


def _schema_like(arguments: Json) -> Json:
    """For a tool whose own schema is not at hand: the same names, with the same kinds of value."""
    return {
        "type": "object",
        "properties": {name: _property_like(value) for name, value in arguments.items()},
        "required": list(arguments),
        "additionalProperties": False,
    }


def _property_like(value: Any) -> Json:
    if isinstance(value, str) and ("\n" in value or len(value) > LONGEST_PLAIN_TEXT):
        return {"type": "string", "format": "textarea"}
    return {"type": _JSON_TYPES[type(value)]} if type(value) in _JSON_TYPES else {}
