"""Formatting: the entities that a bot may send, and those that Telegram finds by itself."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from adapters.simulators.telegram.errors import bad_request
from adapters.simulators.telegram.protocol import Json, present

STYLES = frozenset({"bold", "italic", "underline", "strikethrough", "spoiler"})
QUOTES = frozenset({"blockquote", "expandable_blockquote"})
# Nothing is detected inside these.
OPAQUE = frozenset({"code", "pre", "text_link", "text_mention"})

DETECTED = {
    "url": re.compile(
        r"(?<![\w@.-])(?:(?:https?|tg)://[\w-]+(?:\.[\w-]+)+"
        r"|(?:[\w-]+\.)+(?:com|org|net|io|me|dev|example)\b)"
        r"(?::\d+)?(?:[/?#](?:[^\s<>\"]*[^\s<>\".,:;!?')])?)?"
    ),
    "email": re.compile(r"(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+[A-Za-z]{2,}"),
    "mention": re.compile(r"(?<!\w)@[A-Za-z0-9_]{3,32}(?!\w)"),
    "bot_command": re.compile(
        r"(?<![\w/<>])/[A-Za-z0-9_]{1,64}+(?:@[A-Za-z0-9_]{3,32})?+(?![\w/<>])"
    ),
    "hashtag": re.compile(r"(?<!\w)#\d*[^\W\d]\w*"),
}


@dataclass(frozen=True)
class Entity:
    """`start` and `end` count code points. Only the API counts UTF-16 units."""

    type: str
    start: int
    end: int
    url: str | None = None
    user: int | None = None  # whom a `text_mention` notifies

    def overlaps(self, other: "Entity") -> bool:
        return self.start < other.end and other.start < self.end

    def to_json(self, text: str) -> Json:
        offset, length = _units(text[: self.start]), _units(text[self.start : self.end])
        user = self.user and {"id": self.user, "is_bot": False, "first_name": str(self.user)}
        target = present({"url": self.url, "user": user})
        return {"type": self.type, "offset": offset, "length": length, **target}


def read_entities(text: str, given: list[Json]) -> list[Entity]:
    entities = []
    for fields in given:
        kind = fields.get("type")
        if kind in DETECTED:
            continue  # Telegram ignores these, and looks for itself
        if kind not in STYLES | QUOTES | OPAQUE:
            raise bad_request("can't parse MessageEntity: Unsupported type specified")
        url = fields.get("url", "") if kind == "text_link" else None
        if url is not None and not is_linkable(url):
            raise bad_request(f"entity URL '{url}' is invalid: Wrong HTTP URL")
        start = _code_points(text, fields["offset"])
        end = _code_points(text, fields["offset"] + fields["length"])
        user = _user_in(fields) if kind == "text_mention" else None
        entities.append(Entity(kind, start, end, url, user))
    return entities


def _user_in(fields: Json) -> int:
    user = fields.get("user", {}).get("id")
    if not isinstance(user, int):
        raise bad_request("can't parse MessageEntity: Can't find field \"user\"")
    return user


def is_linkable(url: str) -> bool:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        _ = parts.port  # raises if it is out of range
    except ValueError:
        return False
    return parts.scheme == "tg" or (
        parts.scheme in ("http", "https") and "." in (parts.hostname or "")
    )


def detect(text: str, given: list[Entity]) -> list[Entity]:
    """What becomes tappable. Detection reads the whole text, across changes of style."""
    candidates = [
        Entity(kind, match.start(), match.end())
        for kind, pattern in DETECTED.items()
        for match in pattern.finditer(text)
    ]
    taken = [entity for entity in given if entity.type in OPAQUE]
    found = []
    for candidate in sorted(candidates, key=lambda entity: (entity.start, -entity.end)):
        if not any(candidate.overlaps(entity) for entity in taken):
            taken.append(candidate)
            found.append(candidate)
    return found


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _code_points(text: str, offset: int) -> int:
    if not 0 <= offset <= _units(text):
        raise bad_request(f"entity ends after the end of the text at UTF-16 offset {offset}")
    try:
        return len(text.encode("utf-16-le")[: offset * 2].decode("utf-16-le"))
    except UnicodeDecodeError:
        raise bad_request("entity begins or ends in a middle of a UTF-16 symbol") from None
