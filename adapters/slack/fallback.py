"""Simpler drawings, for when Slack refuses the usual one. Each keeps the card's buttons."""

import zlib

from adapters.slack.drawing import MOST_PLAIN_TEXT, Json, plain, rich_text, with_buttons
from adapters.slack.text import clip, split
from gateway.model.cards import Aside, Attachment, Block, Card, Code, Said, Span, text_of

# Plain text has no quotes, so this bar keeps others' words from passing for the gateway's.
BAR = "│ "
SENT_BESIDE = "Slack could not show all of this card. The whole text was sent to this chat as {}."
PART_LENGTH = 10_000


def draw_plainly(card: Card) -> list[Json]:
    """The whole card, unformatted."""
    texts = [piece for block in card.blocks for piece in _plain_pieces(block)]
    return with_buttons([_section(text) for text in texts if text.strip()], card.buttons)


def draw_outline(card: Card, whole: Attachment) -> list[Json]:
    """Only the gateway's own words. A shared channel may have refused a link to a file."""
    own = [block for block in card.blocks if isinstance(block, Said | Aside)]
    lines = [text_of(block) for block in own if not _is_a_link(block)]
    text = clip("\n".join([SENT_BESIDE.format(whole.filename), *lines]), MOST_PLAIN_TEXT)
    return with_buttons([_section(text)], card.buttons)


def as_rich_text(blocks: list[Json]) -> list[Json]:
    """The same sections, for an edit: Slack may replace rich text only with rich text."""
    return [
        rich_text("rich_text_section", [Span(block["text"]["text"])])
        if block["type"] == "section"
        else block
        for block in blocks
    ]


def whole_text(card: Card) -> Attachment:
    text = "\n\n".join(_marked(block) for block in card.blocks)
    name = f"card-{zlib.crc32(text.encode(errors='replace')):08x}.txt"
    return Attachment(name, "The whole text of the card", text)


def as_messages(whole: Attachment) -> list[Card]:
    name = whole.filename
    return [Card(name, (Aside(name), Code(piece))) for piece in split(whole.text, PART_LENGTH)]


def _is_a_link(block: Block) -> bool:
    return isinstance(block, Said) and all(span.link for span in block.spans)


def _plain_pieces(block: Block) -> list[str]:
    pieces = split(_marked(block), MOST_PLAIN_TEXT - len(BAR))
    if isinstance(block, Said | Aside):
        return pieces
    return [piece if piece.startswith(BAR) else BAR + piece for piece in pieces]


def _marked(block: Block) -> str:
    if isinstance(block, Said | Aside):
        return text_of(block)
    return "".join(BAR + line for line in text_of(block).splitlines(keepends=True))


def _section(text: str) -> Json:
    return {"type": "section", "text": plain(text)}
