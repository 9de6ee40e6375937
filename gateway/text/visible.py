"""Showing the characters that could make text look like something else."""

import re
import unicodedata

_SHORT_ESCAPES = {"\t": "\\t", "\r": "\\r"}
_UNSEEN_CATEGORIES = frozenset({"Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp", "Zs"})
# Unicode calls these letters, marks or symbols, but they draw as nothing.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_DOUBLE_QUOTES = re.compile('["“”„‟″‶ʺ˝ˮ״❝❞〃〝〞〟＂🙶🙷]|’’+')
_NOT_PLAIN_ASCII = re.compile(r"[^\n -~]")
# Prose needs joiners and direction marks, for emoji and right-to-left scripts. It needs no
# controls, overrides or tag characters.
_UNSAFE_IN_PROSE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)


def exact(text: str) -> str:
    """Text that someone approves character by character, with everything unseen as an escape."""
    return _NOT_PLAIN_ASCII.sub(_escape_if_unseen, text)


def prose(text: str) -> str:
    """Text to be read, with whatever could reorder or hide part of it as an escape."""
    tidied = text.replace("\r\n", "\n").replace("\t", "    ")
    return _UNSAFE_IN_PROSE.sub(lambda match: _escape(match[0]), tidied)


def one_line(text: str) -> str:
    return " ".join(prose(text).split())


def quotable(name: str) -> str:
    """A name for the gateway to put in quotes. It cannot close them, and go on as the gateway."""
    return _DOUBLE_QUOTES.sub("'", one_line(name))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def _escape_if_unseen(match: re.Match[str]) -> str:
    char = match[0]
    if unicodedata.category(char) in _UNSEEN_CATEGORIES or _BLANKS.match(char):
        return _escape(char)
    return char


def _escape(char: str) -> str:
    if char in _SHORT_ESCAPES:
        return _SHORT_ESCAPES[char]
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
