"""A card as plain text plus entities. Nothing is parsed as markup, so nothing needs escaping."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from telegram import InlineKeyboardMarkup, MessageEntity, User
from telegram.constants import MessageLimit

from adapters.telegram.characters import LINKABLE, TAPPABLE, as_shown, exact, untappable
from adapters.telegram.keyboard import keyboard, keyboard_fits
from gateway.model.cards import Aside, Block, Card, Code, Quoted, Span

BLOCK_GAP = "\n\n"
PLAIN_QUOTE = "> "

# A link that Telegram cannot read, such as one to localhost, fails the whole message.
SURE_LINK = re.compile(r"https?://(?:[a-z0-9-]+\.)+[a-z]{2,}(?::[1-9]\d{0,3})?(?:/[!-~]*)?")


@dataclass(frozen=True)
class Drawing:
    text: str
    entities: Sequence[MessageEntity] = ()
    keyboard: InlineKeyboardMarkup | None = None


def draw(card: Card) -> Drawing:
    text = ""
    entities: list[MessageEntity] = []
    for block in _blocks(card):
        if text:
            text += BLOCK_GAP
        entities += _entities(block, len(text))
        text += _text(block)
    in_utf16 = MessageEntity.adjust_message_entities_to_utf_16(text, entities)
    return Drawing(text, in_utf16, keyboard(card))


def draw_plain(card: Card) -> Drawing:
    """With no formatting at all, for when Telegram refuses what `draw` made."""
    text = BLOCK_GAP.join(_plain(block) for block in _blocks(card))
    return Drawing(untappable(text), keyboard=keyboard(card, styled=False))


def fits(card: Card) -> bool:
    """Whether both drawings pass every limit.

    The plain text is never the shorter. The cap of about 9.5 kB on entities is out of reach,
    as a link's URL is ASCII and is also in the text.
    """
    return (
        keyboard_fits(card)
        and len(draw_plain(card).text) <= MessageLimit.MAX_TEXT_LENGTH
        and sum(map(_entity_count, _blocks(card))) <= MessageLimit.MESSAGE_ENTITIES
    )


def _blocks(card: Card) -> list[Block]:
    """Telegram refuses an empty message."""
    visible = [block for block in card.blocks if _text(block).strip()]
    return visible or [Aside(as_shown(card.summary).strip() or "…")]


def _spans(block: Block) -> list[Span]:
    if isinstance(block, Code):
        return [Span(exact(block.text), code=True)]
    spans = (Span(block.text, italic=True),) if isinstance(block, Aside) else block.spans
    return [replace(span, text=as_shown(span.text)) for span in spans]


def _text(block: Block) -> str:
    return "".join(span.text for span in _spans(block))


def _plain(block: Block) -> str:
    if isinstance(block, Quoted | Code):
        return PLAIN_QUOTE + _text(block).replace("\n", "\n" + PLAIN_QUOTE)
    return _text(block)


def _entities(block: Block, offset: int) -> Iterator[MessageEntity]:
    """Offsets are in code points."""
    if isinstance(block, Code):
        yield MessageEntity(MessageEntity.PRE, offset, len(_text(block)))
        return
    if isinstance(block, Quoted):
        yield MessageEntity(MessageEntity.BLOCKQUOTE, offset, len(_text(block)))
    for span in _defused(block):
        for kind in _entity_types(span):
            url = span.text if kind == MessageEntity.TEXT_LINK else None
            user = _mentioned(span) if kind == MessageEntity.TEXT_MENTION else None
            yield MessageEntity(kind, offset, len(span.text), url=url, user=user)
        offset += len(span.text)


def _mentioned(span: Span) -> User | None:
    """Telegram reads only the id, so a person needs no username."""
    return User(int(span.mention), span.text, is_bot=False) if span.mention else None


def _defused(block: Block) -> Iterator[Span]:
    """The block's spans, with each mention and command as code, also where it straddles two."""
    tokens = TAPPABLE.finditer(_text(block))
    tappable = {position for token in tokens for position in range(*token.span())}
    offset = 0
    for span in _spans(block):
        if span.code or span.mention or _is_link(span):
            yield span  # Telegram detects nothing inside these
        else:
            characters = enumerate(span.text, offset)
            for is_token, run in groupby(characters, key=lambda each: each[0] in tappable):
                text = "".join(character for _, character in run)
                yield replace(span, text=text, code=is_token, link=False)
        offset += len(span.text)


def _is_link(span: Span) -> bool:
    return span.link and not span.code and SURE_LINK.fullmatch(span.text) is not None


def _entity_types(span: Span) -> list[str]:
    if span.code:
        return [MessageEntity.CODE]  # which takes no other style
    wanted = {
        MessageEntity.TEXT_LINK: _is_link(span),
        MessageEntity.TEXT_MENTION: span.mention is not None,
        MessageEntity.BOLD: span.bold,
        MessageEntity.ITALIC: span.italic,
        MessageEntity.STRIKETHROUGH: span.strike,
    }
    return [kind for kind, is_wanted in wanted.items() if is_wanted]


def _entity_count(block: Block) -> int:
    """Ours and, at most, Telegram's own. Past the limit, a quote or code would lose its marks."""
    if isinstance(block, Code):
        return 1
    spans = list(_defused(block))
    open_text = "".join(" " if span.code or _is_link(span) else span.text for span in spans)
    # Each thing that Telegram links may cut every style around it in three.
    most_styles = max(span.bold + span.italic + span.strike for span in spans)
    detected = len(LINKABLE.findall(open_text)) * (1 + 2 * most_styles)
    return isinstance(block, Quoted) + sum(len(_entity_types(span)) for span in spans) + detected
