"""Block Kit's limits on blocks, messages and views. One breach refuses the whole call."""

import json
from collections.abc import Callable
from typing import Any

from adapters.simulators.slack import elements
from adapters.simulators.slack.node import InvalidError, Node, check_unique
from adapters.simulators.slack.protocol import ApiError, length

MOST_MESSAGE_TEXT = 13_200
MOST_MARKDOWN = 12_000
MOST_VIEW_BYTES = 250_000


def check_message_blocks(blocks: Any) -> None:
    try:
        _check_blocks(Node(blocks, "/blocks"), most=50)
    except InvalidError as fault:
        raise ApiError("invalid_blocks", response_metadata={"messages": [str(fault)]}) from None
    markdown = [block for block in blocks if block["type"] == "markdown"]
    if _text_length(blocks) > MOST_MESSAGE_TEXT or _text_length(markdown) > MOST_MARKDOWN:
        raise ApiError("msg_blocks_too_long")


def check_view(view: Any, kind: str) -> None:
    """`kind` is `modal` or `home`."""
    node = Node(view, "/view")
    try:
        node["type"].one_of((kind,))
        node.optional_strings(private_metadata=3000, callback_id=255)
        for block in _check_blocks(node["blocks"], most=100):
            if block["type"].value == "markdown":
                block["type"].fail("unsupported type: markdown")
        if kind == "modal":
            _check_modal(node)
    except InvalidError as fault:
        raise ApiError("invalid_arguments", response_metadata={"messages": [str(fault)]}) from None
    if len(json.dumps(view)) > MOST_VIEW_BYTES:
        raise ApiError("view_too_large")


def _check_modal(view: Node) -> None:
    elements.check_plain_text(view["title"], 24)
    for name in ("submit", "close"):
        if label := view.optional(name):
            elements.check_plain_text(label, 24)
    has_input = any(block["type"] == "input" for block in view["blocks"].value)
    if has_input and not view.optional("submit"):
        view.fail("must define `submit` to use an input block in modals")


def _check_blocks(node: Node, most: int) -> list[Node]:
    blocks = node.items(most, least=0)
    for block in blocks:
        _CHECKS[block["type"].one_of(_CHECKS)](block)
    check_unique(blocks, "block_id")
    return blocks


def _check_section(block: Node) -> None:
    fields = block.optional("fields")
    for field in fields.items(10) if fields else ():
        elements.check_text(field, 2000)
    if block.optional("text") or not fields:
        elements.check_text(block["text"], 3000)
    if accessory := block.optional("accessory"):
        elements.check_element(accessory, elements.ACTIONS)


def _check_header(block: Node) -> None:
    elements.check_plain_text(block["text"], 150)


def _check_context(block: Node) -> None:
    for text in block["elements"].items(10):
        elements.check_text(text, 3000)


def _check_actions(block: Node) -> None:
    actions = block["elements"].items(25)
    for action in actions:
        elements.check_element(action, elements.ACTIONS)
    check_unique(actions, "action_id")


def _check_input(block: Node) -> None:
    elements.check_plain_text(block["label"], 2000)
    if hint := block.optional("hint"):
        elements.check_plain_text(hint, 2000)
    elements.check_element(block["element"], elements.INPUTS)


def _check_rich_text(block: Node) -> None:
    for container in block["elements"].items():
        elements.check_rich_container(container)


_CHECKS: dict[str, Callable[[Node], object]] = {
    "section": _check_section,
    "header": _check_header,
    "context": _check_context,
    "actions": _check_actions,
    "input": _check_input,
    "rich_text": _check_rich_text,
    "markdown": lambda block: block["text"].string(),
    "divider": lambda block: None,
}


def _text_length(value: Any) -> int:
    if isinstance(value, list):
        return sum(_text_length(item) for item in value)
    if not isinstance(value, dict):
        return 0
    return sum(
        length(item) if name in ("text", "url") and isinstance(item, str) else _text_length(item)
        for name, item in value.items()
    )
