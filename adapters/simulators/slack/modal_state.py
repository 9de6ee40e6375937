"""What a modal's inputs hold. Like Slack's clients, it refuses what nobody could submit."""

from collections.abc import Mapping, Sequence
from datetime import date

from adapters.simulators.slack.protocol import Json, length

MOST_TYPED = 3000

# Text, an ISO date, or an option's label; several labels; or None to empty the input.
Given = str | Sequence[str] | None


def inputs_of(view: Json) -> dict[str, Json]:
    """The input blocks, by label."""
    return {block["label"]["text"]: block for block in view["blocks"] if block["type"] == "input"}


def state_of(view: Json, given: Mapping[str, Given]) -> Json:
    """An input that is not in `given` holds what it began with."""
    inputs = inputs_of(view)
    if unknown := given.keys() - inputs.keys():
        raise ValueError(f"The modal has no input labelled {sorted(unknown)}.")
    values = {}
    for label, block in inputs.items():
        element = block["element"]
        key, held = _holding(element, given[label] if label in given else _initial(element))
        if not held and not block.get("optional"):
            raise ValueError(f"{label} is required, so Slack would not submit the modal.")
        values[block["block_id"]] = {element["action_id"]: {"type": element["type"], key: held}}
    return values


def _initial(element: Json) -> Given:
    if "initial_options" in element:
        return [option["text"]["text"] for option in element["initial_options"]]
    if "initial_option" in element:
        return str(element["initial_option"]["text"]["text"])
    return element.get("initial_value") or element.get("initial_date")


def _holding(element: Json, given: Given) -> tuple[str, object]:
    options = {option["text"]["text"]: option for option in element.get("options", ())}
    if element["type"] in ("checkboxes", "multi_static_select"):
        return "selected_options", [options[label] for label in given or ()]
    if not isinstance(given, str | None):
        raise ValueError(f"A {element['type']} holds one value.")
    if element["type"] == "datepicker":
        return "selected_date", date.fromisoformat(given).isoformat() if given else None
    if options:
        if not given and element["type"] == "radio_buttons" and "initial_option" in element:
            raise ValueError("A radio button cannot be unpicked.")
        return "selected_option", options[given] if given else None
    if given and (length(given) > MOST_TYPED or ("\n" in given and not element.get("multiline"))):
        raise ValueError(f"A box takes {MOST_TYPED} characters, on one line unless multiline.")
    return "value", given or None
