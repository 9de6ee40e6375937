"""What a person wrote, from a message's text and its formatting."""

import telegram
from telegram import MessageEntity

_UTF_16 = "utf-16-le"  # entities count its units, of two bytes each


def length(text: str) -> int:
    return len(text.encode(_UTF_16)) // 2


def as_typed(message: telegram.Message) -> str:
    """A link behind some words becomes `words (URL)`."""
    units = (message.text or "").encode(_UTF_16)
    pieces, done = [], 0
    for start, end, url in _links(message):
        words = units[2 * start : 2 * end].decode(_UTF_16)
        pieces.append(units[2 * done : 2 * end].decode(_UTF_16))
        if url.removesuffix("/") not in _spellings(words):
            pieces.append(f" ({url})")
        done = end
    return "".join(pieces) + units[2 * done :].decode(_UTF_16)


def begins_a_path(message: telegram.Message, entity: MessageEntity) -> bool:
    """As `@types` does in `@types/node`, which names a package."""
    units = (message.text or "").encode(_UTF_16)
    after = units[2 * (entity.offset + entity.length) :].decode(_UTF_16)
    return after[:1] == "/" and after[1:2].isalnum()


def _links(message: telegram.Message) -> list[tuple[int, int, str]]:
    """Each one's start, end and URL. Telegram cuts a link in two where its style changes."""
    links: list[tuple[int, int, str]] = []
    for entity in sorted(message.entities, key=lambda entity: entity.offset):
        if entity.type == MessageEntity.TEXT_LINK and entity.url:
            start = entity.offset
            if links and links[-1][1:] == (start, entity.url):
                start = links.pop()[0]
            links.append((start, entity.offset + entity.length, entity.url))
    return links


def _spellings(words: str) -> tuple[str, ...]:
    """The URLs that these words show by themselves."""
    address = words.removesuffix("/")
    return address, f"http://{address}", f"https://{address}"
