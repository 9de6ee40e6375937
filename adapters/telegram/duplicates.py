"""Reading back a card or file whose send may have landed, though a bot cannot read a chat.

Two things in the Bot API allow it. The response to a reply holds the message replied to, with its
buttons. And a reply that quotes words which that message lacks fails, and so shows nothing.
"""

from collections.abc import Sequence

import telegram
from telegram import MessageEntity

from adapters.telegram.characters import untappable
from adapters.telegram.drawing import Drawing
from gateway.model.chats import Message

_FURTHEST_BACK = 500
_FURTHEST_BACK_FOR_A_FILE = 20  # it is looked for at once, and its card waits meanwhile
_FURTHEST_BACK_FOR_A_NOTE = 100  # an outage may pass before it is looked for
_LONGEST_QUOTE = 200
# A quote must repeat these styles of the original, and no others.
_QUOTED_STYLES = (MessageEntity.BOLD, MessageEntity.ITALIC, MessageEntity.STRIKETHROUGH)


def places_before(messages: Sequence[Message]) -> list[Message]:
    """Message ids count up, so an earlier send has one of the ids below the latest."""
    if not messages:
        return []
    latest = max(messages, key=lambda message: int(message.id))
    below = range(int(latest.id) - 1, 0, -1)[:_FURTHEST_BACK]
    return [Message(latest.chat, str(message_id)) for message_id in below]


def quoting_caption(latest: Message, key: str) -> list[telegram.ReplyParameters]:
    """Replies to the messages before this one. Each fails unless its message has the key."""
    places = places_before([latest])[:_FURTHEST_BACK_FOR_A_FILE]
    return [telegram.ReplyParameters(int(place.id), quote=key) for place in places]


def quoting_note(latest: Message, note: str, after: str | None) -> list[telegram.ReplyParameters]:
    ids = range(int(latest.id) - 1, int(after or 0), -1)[:_FURTHEST_BACK_FOR_A_NOTE]
    return [telegram.ReplyParameters(message_id, quote=untappable(note)) for message_id in ids]


def quoting(message: Message, drawing: Drawing) -> telegram.ReplyParameters | None:
    """A reply that quotes the asker's first line, which a card shows both open and closed."""
    asked = next((e for e in drawing.entities if e.type == MessageEntity.BLOCKQUOTE), None)
    if asked is None:
        return None
    start = asked.offset
    units = drawing.text.encode("utf-16-le")[2 * start : 2 * (start + asked.length)]
    quote = units.decode("utf-16-le").partition("\n")[0][:_LONGEST_QUOTE].rstrip()
    if not quote:
        return None
    end = start + len(quote.encode("utf-16-le")) // 2
    styles = [
        MessageEntity(style.type, style.offset - start, min(style.length, end - style.offset))
        for style in drawing.entities
        if style.type in _QUOTED_STYLES and start <= style.offset < end
    ]
    return telegram.ReplyParameters(int(message.id), quote=quote, quote_entities=styles)
