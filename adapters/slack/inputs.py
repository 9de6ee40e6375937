"""A prompt's fields as input blocks, and what people put into them."""

from collections.abc import Iterator

from adapters.slack import drawing
from adapters.slack.drawing import Json, plain
from adapters.slack.text import clip, length
from gateway.model.cards import Aside, Block, Card, Quoted, Span
from gateway.ports.desk import PromptField, Shape

MOST_LABEL = 2000
MOST_TYPED = 3000
MOST_OPTION = 75
MOST_UNFOLDED_OPTIONS = 10

TOO_LONG = "This is too long for Slack to edit, so it stays as it is. The inbox can edit it."


def draw(field: PromptField) -> Iterator[Json]:
    if any(length(text) > MOST_TYPED for text in field.entry):
        yield from _note(Quoted((Span(field.label, bold=True),)), Aside(TOO_LONG))
        return
    labels = list(field.choices)
    if any(length(label) > MOST_OPTION for label in labels):
        labels = [f"{number}. {label}" for number, label in enumerate(labels, 1)]
        yield from _note(Quoted((Span("\n".join(labels)),)))
    block = {
        "type": "input",
        "block_id": field.key,
        "label": plain(clip(field.label, MOST_LABEL)),
        "optional": not field.required,
        "element": {"action_id": field.key, **_element(field, labels)},
    }
    yield {**block, "hint": plain(clip(field.help, MOST_LABEL))} if field.help else block


def read(state: Json) -> tuple[str, ...]:
    """The entry that one element holds."""
    if picked := state.get("selected_option"):
        return (picked["value"],)
    if text := state.get("value") or state.get("selected_date"):
        return (text,)
    return tuple(option["value"] for option in state.get("selected_options") or ())


def _note(*blocks: Block) -> list[Json]:
    return drawing.draw(Card("", blocks))


def _element(field: PromptField, labels: list[str]) -> Json:
    if labels:
        return _chooser(field, labels)
    text = "".join(field.entry)
    if field.shape is Shape.DATE:
        return {"type": "datepicker", **({"initial_date": text} if text else {})}
    box = {"type": "plain_text_input", "multiline": field.shape is Shape.PARAGRAPH}
    return {**box, "initial_value": text} if text else box


def _chooser(field: PromptField, labels: list[str]) -> Json:
    options = [
        {"text": plain(clip(label, MOST_OPTION)), "value": str(position)}
        for position, label in enumerate(labels)
    ]
    picked = [option for option in options if option["value"] in field.entry]
    few = len(options) <= MOST_UNFOLDED_OPTIONS
    if field.shape is Shape.SEVERAL:
        element = {"type": "checkboxes" if few else "multi_static_select", "options": options}
        return {**element, "initial_options": picked} if picked else element
    # A radio button cannot be unpicked.
    kind = "radio_buttons" if few and field.required else "static_select"
    element = {"type": kind, "options": options}
    return {**element, "initial_option": picked[0]} if picked else element
