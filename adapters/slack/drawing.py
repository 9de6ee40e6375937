"""Cards as Block Kit. Only `rich_text` and `plain_text` are used: neither reads any markup."""

import re
from collections.abc import Sequence
from typing import Any

from adapters.slack.text import clip, disarm, length
from gateway.model.cards import Aside, Block, Button, Card, Code, Quoted, Said, Span, Style, text_of

Json = dict[str, Any]

MOST_BLOCKS = 50
# Slack documents no total, but is reported to refuse a message at about 13,200.
MOST_TEXT = 12_000
MOST_PLAIN_TEXT = 3000
MOST_URL = 3000
MOST_LABEL = 75
MOST_BUTTONS_IN_A_ROW = 25
MOST_SUMMARY = 300

BUTTON_STYLES = {Style.SUCCESS: "primary", Style.PRIMARY: "primary", Style.DANGER: "danger"}


def fits(card: Card) -> bool:
    blocks = draw(card)
    asides = [block.text for block in card.blocks if isinstance(block, Aside)]
    return (
        len(blocks) <= MOST_BLOCKS
        and _text_length(blocks) <= MOST_TEXT
        and all(length(aside) <= MOST_PLAIN_TEXT for aside in asides)
    )


def content(card: Card, blocks: list[Json] | None = None) -> Json:
    """The arguments that make a message show this card, or other blocks in its place."""
    return {
        "text": disarm(_summary(card)),
        "blocks": draw(card) if blocks is None else blocks,
        "parse": "none",
        "unfurl_links": False,
        "unfurl_media": False,
    }


def draw(card: Card) -> list[Json]:
    # With no blocks, Slack would show the top-level text, as mrkdwn.
    shown = [block for block in card.blocks if _shows(block)] or [Aside(_summary(card))]
    return with_buttons([_draw_block(block) for block in shown], card.buttons)


def with_buttons(body: list[Json], groups: Sequence[Sequence[Button]]) -> list[Json]:
    buttons = [button for group in groups for button in group]
    # Forty emoji are a legal label for us, but too long for Slack.
    clipped = [button.label for button in buttons if length(button.label) > MOST_LABEL]
    if clipped:
        body = [*body, rich_text("rich_text_quote", [Span("\n".join(clipped))])]
    rows = [row for group in groups for row in _rows(group)]
    if len(body) + len(rows) > MOST_BLOCKS:
        rows = _rows(buttons)
    return body + rows


def plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def _summary(card: Card) -> str:
    return clip(card.summary.strip() or "Sayso", MOST_SUMMARY)


def _shows(block: Block) -> bool:
    """Slack refuses empty text."""
    return bool(block.text.strip() if isinstance(block, Aside) else text_of(block))


def _draw_block(block: Block) -> Json:
    match block:
        case Said(spans):
            return rich_text("rich_text_section", spans)
        case Quoted(spans):
            return rich_text("rich_text_quote", spans)
        case Code(text):
            return rich_text("rich_text_preformatted", [Span(text)])
        case Aside(text):
            return {"type": "context", "elements": [plain(text)]}


def rich_text(container: str, spans: Sequence[Span]) -> Json:
    runs = [_draw_span(span) for span in spans]
    return {"type": "rich_text", "elements": [{"type": container, "elements": runs}]}


def _draw_span(span: Span) -> Json:
    if span.mention:
        return {"type": "user", "user_id": span.mention}
    run: Json = {"type": "text", "text": span.text}
    if span.link and length(span.text) <= MOST_URL and re.fullmatch(r"https?://\S+", span.text):
        run = {"type": "link", "url": span.text}
    styles = {"bold": span.bold, "italic": span.italic, "strike": span.strike, "code": span.code}
    if any(styles.values()):
        run["style"] = {name: True for name, on in styles.items() if on}
    return run


def _rows(buttons: Sequence[Button]) -> list[Json]:
    drawn = [_draw_button(button) for button in buttons]
    return [
        {"type": "actions", "elements": drawn[start : start + MOST_BUTTONS_IN_A_ROW]}
        for start in range(0, len(drawn), MOST_BUTTONS_IN_A_ROW)
    ]


def _draw_button(button: Button) -> Json:
    drawn = {
        "type": "button",
        "action_id": button.data,
        "value": button.data,
        "text": plain(clip(button.label, MOST_LABEL)),
    }
    if button.style in BUTTON_STYLES:
        drawn["style"] = BUTTON_STYLES[button.style]
    return drawn


def _text_length(drawn: object) -> int:
    if isinstance(drawn, list):
        return sum(_text_length(item) for item in drawn)
    if not isinstance(drawn, dict):
        return 0
    return sum(
        length(value) if name in ("text", "url") and isinstance(value, str) else _text_length(value)
        for name, value in drawn.items()
    )
