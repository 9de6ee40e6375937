"""The one neutral card. Each kind of request fills it, and each surface draws it.

Every string here is literal text. None of it may be read as markup or notify anyone. Only a span's
`mention` notifies.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self


@dataclass(frozen=True, slots=True)
class Span:
    """A run of text in one style. It is never empty, and may hold line breaks."""

    text: str
    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False
    link: bool = False  # the text is itself an http(s) URL, so a link cannot hide its target
    mention: str | None = None  # the user id of the person whom the text names, to notify them


@dataclass(frozen=True, slots=True)
class Said:
    """The gateway's own words."""

    spans: tuple[Span, ...]

    @classmethod
    def bold(cls, text: str) -> Self:
        return cls((Span(text, bold=True),))


@dataclass(frozen=True, slots=True)
class Source:
    """The text that a block was drawn from. It is sent as a file if the block must be cut."""

    name: str  # for its file
    text: str


@dataclass(frozen=True, slots=True)
class Quoted:
    """Someone else's words. Drawn set apart, so that they cannot pass for the gateway's."""

    spans: tuple[Span, ...]
    source: Source | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Code:
    """Exact text, drawn monospaced. Characters that a platform would alter are escapes already."""

    text: str
    source: Source | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Aside:
    """The gateway's small print."""

    text: str


Block = Said | Quoted | Code | Aside


def text_of(block: Block) -> str:
    if isinstance(block, Said | Quoted):
        return "".join(span.text for span in block.spans)
    return block.text


class Style(StrEnum):
    SUCCESS = "success"
    PRIMARY = "primary"
    DANGER = "danger"
    MUTED = "muted"


@dataclass(frozen=True, slots=True)
class Button:
    label: str  # one line, 1 to 40 characters
    data: str  # ASCII, at most 64 bytes, unique on its card
    style: Style | None = None


@dataclass(frozen=True, slots=True)
class Card:
    """A request's card or, with no buttons, a plain message."""

    summary: str  # one short line, for a notification
    blocks: tuple[Block, ...]
    buttons: tuple[tuple[Button, ...], ...] = ()  # groups, each starting a new row

    @classmethod
    def saying(cls, words: str) -> Self:
        """A message of one short line."""
        return cls(words, (Said((Span(words),)),))


@dataclass(frozen=True, slots=True)
class Attachment:
    """The whole text of something too long for its card, as a UTF-8 text file."""

    filename: str
    caption: str
    text: str
