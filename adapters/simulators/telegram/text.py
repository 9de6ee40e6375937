"""What Telegram makes of a message's text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from adapters.simulators.telegram.entities import STYLES, Entity, detect, read_entities
from adapters.simulators.telegram.errors import bad_request
from adapters.simulators.telegram.html import parse_html
from adapters.simulators.telegram.protocol import Json

MAX_TEXT = 4096
MAX_RAW_BYTES = 32_768
MAX_QUOTE = 1024
MAX_ENTITIES = 100
MAX_ENTITY_BYTES = 9_500
BYTES_PER_ENTITY = 16

BECOMES_SPACE = re.compile(r"[\x00-\x09\x0b\x0c\x0e-\x1f]")
VANISHES = re.compile(r"[\r\u2028-\u202e\u030a\u0333\u033f]")


@dataclass(frozen=True)
class Text:
    plain: str = ""
    entities: tuple[Entity, ...] = ()

    def covered_by(self, *types: str) -> list[str]:
        """The text under each entity of these types."""
        chosen = (entity for entity in self.entities if entity.type in types)
        return [self.plain[entity.start : entity.end] for entity in chosen]

    def entities_json(self) -> list[Json]:
        return [entity.to_json(self.plain) for entity in self.entities]


def typed(
    text: str, links: Mapping[str, str] | None = None, mentions: Mapping[str, int] | None = None
) -> Text:
    """What a person typed. They may have put a URL, or a user's id, behind some of its words."""
    entities = []
    for words, url in (links or {}).items():
        start = text.index(words)
        entities.append(Entity("text_link", start, start + len(words), url))
    for words, user in (mentions or {}).items():
        start = text.index(words)
        entities.append(Entity("text_mention", start, start + len(words), user=user))
    return _finish(text, entities)


def cut_up(text: str) -> list[str]:
    """A person's app sends a long text as several messages, with nothing to say that they belong
    together. Like Telegram Desktop, this cuts at the best break in a message's second half.
    """
    pieces = []
    while len(text) > MAX_TEXT:
        breaks = (text.rfind(gap, MAX_TEXT // 2 + 1, MAX_TEXT) for gap in ("\n\n", "\n", " "))
        cut = next((position for position in breaks if position > 0), MAX_TEXT)
        pieces.append(text[:cut])
        text = text[cut:]
    return [*pieces, text]


def sent(source: str, parse_mode: str, given: list[Json]) -> Text:
    """What a bot sent. A parse mode overrides the entities."""
    if len(source.encode()) > MAX_RAW_BYTES:
        raise bad_request("text is too long")
    if parse_mode.lower() == "html":
        text, entities = parse_html(source)
    elif parse_mode:
        raise bad_request("unsupported parse_mode")  # Markdown is not simulated
    else:
        text, entities = source, read_entities(source, given)
    size = sum(BYTES_PER_ENTITY + len((entity.url or "").encode()) for entity in entities)
    if size > MAX_ENTITY_BYTES:
        raise bad_request("ENTITIES_TOO_LONG")
    return _finish(text, entities)


def check_quote(original: Text, quote: str, given: list[Json]) -> None:
    """A reply's quote must be an exact part of the original, with the same styles."""
    wanted = _styled(Text(quote, tuple(read_entities(quote, given))))
    shown = _styled(original)
    starts = (start for start in range(len(shown)) if original.plain.startswith(quote, start))
    found = any(shown[start : start + len(quote)] == wanted for start in starts)
    if not found or len(quote) > MAX_QUOTE:
        raise bad_request("QUOTE_TEXT_INVALID")


def _styled(text: Text) -> list[set[str]]:
    """The styles of each character."""
    styles: list[set[str]] = [set() for _ in text.plain]
    for entity in text.entities:
        if entity.type in STYLES:
            for character in styles[entity.start : entity.end]:
                character.add(entity.type)
    return styles


def _finish(text: str, entities: list[Entity]) -> Text:
    text, entities = _clean(text, entities)
    entities += detect(text, entities)
    entities.sort(key=lambda entity: (entity.start, -entity.end))
    return Text(text, tuple(entities[:MAX_ENTITIES]))  # the rest are lost in silence


def _clean(text: str, entities: list[Entity]) -> tuple[str, list[Entity]]:
    text = BECOMES_SPACE.sub(" ", text)
    kept_before = [0, *accumulate(0 if VANISHES.match(char) else 1 for char in text)]
    text = VANISHES.sub("", text)
    leading_blanks = len(text) - len(text.lstrip(" \n"))
    text = text.strip(" \n")

    def moved(position: int) -> int:
        return min(max(kept_before[position] - leading_blanks, 0), len(text))

    shifted = (replace(each, start=moved(each.start), end=moved(each.end)) for each in entities)
    return text, [entity for entity in shifted if text[entity.start : entity.end].strip(" \n")]
