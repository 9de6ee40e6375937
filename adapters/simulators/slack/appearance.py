"""What Slack's clients make of a message: what people see, and whom it notifies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from adapters.simulators.slack.protocol import Json

TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
BARE_BROADCAST = re.compile(r"(?<!\w)@(?:here|channel|everyone)\b")
EMPHASIS = re.compile(r"(?<!\w)([*_~`])(\S(?:.*?\S)?)\1(?!\w)")
MARKDOWN_LINK = re.compile(r"\[([^\]]+)\]\(([^)\s]+)\)")
ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
MENTION_FIELDS = {"user": "user_id", "usergroup": "usergroup_id", "broadcast": "range"}


@dataclass
class Appearance:
    paragraphs: list[str] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)  # those drawn as a quote or a block of code
    buttons: dict[str, str] = field(default_factory=dict)  # value by label
    pings: list[str] = field(default_factory=list)  # such as "@here" and "@U01ADA"
    hidden_links: list[str] = field(default_factory=list)  # targets that their text does not show

    @property
    def text(self) -> str:
        return "\n".join(self.paragraphs)


def appearance_of(text: str, blocks: Sequence[Json]) -> Appearance:
    """Blocks hide the top-level text, but a mention in it notifies all the same."""
    seen = Appearance()
    fallback = _read_mrkdwn(text, seen, verbatim=False)
    if not blocks:
        seen.paragraphs.append(fallback)
    for block in blocks:
        _read_block(block, seen)
    return seen


def buttons_in(block: Json) -> list[Json]:
    candidates = block["elements"] if block["type"] == "actions" else [block.get("accessory")]
    return [element for element in candidates if element and element["type"] == "button"]


def _read_block(block: Json, seen: Appearance) -> None:
    if block["type"] == "rich_text":
        for container in block["elements"]:
            _read_rich_container(container, seen)
    elif block["type"] == "markdown":
        linked = MARKDOWN_LINK.sub(r"<\2|\1>", block["text"])
        seen.paragraphs.append(_read_mrkdwn(linked, seen, verbatim=False))
    else:
        texts = [block.get("text"), block.get("label"), *block.get("fields", ())]
        if block["type"] == "context":
            texts = block["elements"]
        seen.paragraphs.extend(_read_text(text, seen) for text in texts if text)
    for button in buttons_in(block):
        seen.buttons[button["text"]["text"]] = button.get("value", "")


def _read_text(text: Json, seen: Appearance) -> str:
    if text["type"] == "plain_text":
        return str(text["text"])
    return _read_mrkdwn(text["text"], seen, verbatim=text.get("verbatim", False))


def _read_mrkdwn(text: str, seen: Appearance, *, verbatim: bool) -> str:
    def resolve(token: re.Match[str]) -> str:
        target, label = token.groups()
        if target[0] in "@!":
            seen.pings.append("@" + target[1:].removeprefix("subteam^"))
            return seen.pings[-1]
        if target[0] == "#":
            return f"#{label}" if label else target
        return _read_link(target, label, seen)

    if not verbatim:
        seen.pings.extend(BARE_BROADCAST.findall(text))
    shown = EMPHASIS.sub(r"\2", TOKEN.sub(resolve, text))
    return re.sub("|".join(ENTITIES), lambda entity: ENTITIES[entity[0]], shown)


def _read_link(url: str, label: str | None, seen: Appearance) -> str:
    if label and label != url:
        seen.hidden_links.append(url)
    return label or url


def _read_rich_container(container: Json, seen: Appearance) -> None:
    if container["type"] == "rich_text_list":
        for item in container["elements"]:
            _read_rich_container(item, seen)
        return
    paragraph = "".join(_read_rich_run(run, seen) for run in container["elements"])
    seen.paragraphs.append(paragraph)
    if container["type"] != "rich_text_section":
        seen.quotes.append(paragraph)


def _read_rich_run(run: Json, seen: Appearance) -> str:
    match run["type"]:
        case "text":
            return str(run["text"])
        case "link":
            return _read_link(run["url"], run.get("text"), seen)
        case "emoji":
            return f":{run['name']}:"
        case "channel":
            return f"#{run['channel_id']}"
        case mention:
            seen.pings.append(f"@{run[MENTION_FIELDS[mention]]}")
            return seen.pings[-1]
