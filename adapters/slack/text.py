"""Text as Slack measures, reads and sends it."""

import re

ELLIPSIS = "…"
WORD_JOINER = "\u2060"
ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
ENTITY = re.compile("|".join(ENTITIES))
MENTION = re.compile(r"<(?:@|!subteam\^|!(?=here|channel|everyone))(\w+)")
TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def length(text: str) -> int:
    """In UTF-16 units, because Slack may count an emoji as two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def split(text: str, most: int) -> list[str]:
    """Pieces no longer than `most` that join to the text, ending at line breaks where they can."""
    pieces = []
    while text:
        piece = text[:most]
        while (excess := length(piece) - most) > 0:
            piece = piece[: -((excess + 1) // 2)]
        line_end = piece.rfind("\n") + 1
        if len(piece) < len(text) and line_end > len(piece) // 2:
            piece = piece[:line_end]
        pieces.append(piece)
        text = text[len(piece) :]
    return pieces


def clip(text: str, most: int) -> str:
    return text if length(text) <= most else split(text, most - 1)[0] + ELLIPSIS


def disarm(text: str) -> str:
    """For a field that is always mrkdwn, in which Slack may make even a bare @here live."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return escaped.replace("@", f"@{WORD_JOINER}")


def as_typed(text: str) -> str:
    """Undo Slack's links, mentions and entities. One pass, so a typed "&lt;" stays that."""
    return ENTITY.sub(lambda entity: ENTITIES[entity[0]], TOKEN.sub(_token_as_typed, text))


def mentioned(text: str) -> list[str]:
    """The ids of the people and user groups that a message mentions, and words such as "here"."""
    return MENTION.findall(text)


def _token_as_typed(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target[0] in "@#":
        return target[0] + label if label else target
    if target[0] == "!":
        return label or f"@{target[1:]}"
    if not label:
        return target
    # Slack links a bare address by putting a scheme before it.
    if target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
        return label
    return f"{label} ({target})"
