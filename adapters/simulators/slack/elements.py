"""Block Kit's limits on what goes inside a block."""

import re

from adapters.simulators.slack.node import Node, check_unique

MOST_OPTIONS = {
    "static_select": 100,
    "multi_static_select": 100,
    "checkboxes": 10,
    "radio_buttons": 10,
    "overflow": 5,
}
ACTIONS = ("button", *MOST_OPTIONS)
INPUTS = ("plain_text_input", "datepicker", *(kind for kind in MOST_OPTIONS if kind != "overflow"))

RICH_CONTAINERS = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
RICH_REQUIRED_FIELD = {
    "text": "text",
    "link": "url",
    "emoji": "name",
    "user": "user_id",
    "usergroup": "usergroup_id",
    "channel": "channel_id",
    "broadcast": "range",
}
RICH_STYLES = ("bold", "italic", "strike", "code")


def check_text(node: Node, most: int) -> None:
    node["type"].one_of(("plain_text", "mrkdwn"))
    node["text"].string(most)


def check_plain_text(node: Node, most: int) -> None:
    node["type"].one_of(("plain_text",))
    node["text"].string(most)


def check_element(node: Node, allowed: tuple[str, ...]) -> None:
    kind = node["type"].one_of(allowed)
    node.optional_strings(action_id=255)
    if placeholder := node.optional("placeholder"):
        check_plain_text(placeholder, 150)
    if confirm := node.optional("confirm"):
        _check_confirm(confirm)
    if kind == "button":
        _check_button(node)
    elif kind == "plain_text_input":
        node.optional_strings(initial_value=3000)
    elif kind == "datepicker":
        initial = node.optional("initial_date")
        if initial and not re.fullmatch(r"\d{4}-\d\d-\d\d", initial.string()):
            initial.fail("must be a date in the form YYYY-MM-DD")
    else:
        _check_options(node, MOST_OPTIONS[kind])


def _check_button(node: Node) -> None:
    check_plain_text(node["text"], 75)
    node.optional_strings(value=2000, url=3000)
    if style := node.optional("style"):
        style.one_of(("primary", "danger"))


def _check_confirm(node: Node) -> None:
    check_plain_text(node["title"], 100)
    check_text(node["text"], 300)
    check_plain_text(node["confirm"], 30)
    check_plain_text(node["deny"], 30)


def _check_options(node: Node, most: int) -> None:
    for option in node["options"].items(most):
        check_text(option["text"], 75)
        option["value"].string(150)
        if description := option.optional("description"):
            check_text(description, 75)
    check_unique(node["options"].items(), "value")
    takes_several = node["type"].value in ("checkboxes", "multi_static_select")
    if other := node.optional("initial_option" if takes_several else "initial_options"):
        other.fail("invalid additional property")
    several = node.optional("initial_options")
    for initial in several.items() if several else [node.optional("initial_option")]:
        if initial and initial.value not in node["options"].value:
            initial.fail("must be one of the options")


def check_rich_container(node: Node) -> None:
    if node["type"].one_of((*RICH_CONTAINERS, "rich_text_list")) == "rich_text_list":
        node["style"].one_of(("bullet", "ordered"))
        for item in node["elements"].items():
            check_rich_container(item)
        return
    for run in node["elements"].items():
        _check_rich_run(run)


def _check_rich_run(node: Node) -> None:
    kind = node["type"].one_of(RICH_REQUIRED_FIELD)
    node[RICH_REQUIRED_FIELD[kind]].string()
    if kind == "link" and not re.fullmatch(r"[a-zA-Z][\w+.-]*:\S+", node["url"].string(3000)):
        node["url"].fail("must be a valid URL")
    if style := node.optional("style"):
        for name in style.value:
            if name not in RICH_STYLES:
                style.fail(f"invalid additional property: {name}")
