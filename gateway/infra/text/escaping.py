"""Showing, as escapes, the characters that could make text look like something else.

Some characters draw as nothing, but are part of an emoji or of a script's ordinary spelling. Those
are kept. Each stands alone beside the character that it shapes, so they cannot hide a message.
"""

import re
import unicodedata

import emoji
import idna

_SHORT_ESCAPES = {"\t": "\\t", "\r": "\\r"}
_UNSEEN_CATEGORIES = frozenset({"Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp", "Zs"})
# Unicode calls these letters, marks or symbols, but they draw as nothing.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_DOUBLE_QUOTES = re.compile('["“”„‟″‶ʺ˝ˮ״❝❞〃〝〞〟＂🙶🙷]|’’+')
_NOT_PLAIN_ASCII = re.compile(r"[^\n -~]")
_UNSAFE_IN_PROSE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ZERO_WIDTH = re.compile(
    "[\xad\u034f\u061c\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u2065\u206a-\u206f"
    "\ufe00-\ufe0f\ufeff\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
# Prose may have one of these at a time: a soft hyphen or a direction mark anywhere, and a break or
# a joiner outside ASCII, where Thai and other scripts use them.
_HYPHEN_OR_DIRECTION = "\xad\u061c\u200e\u200f"
_BREAK_OR_JOINER = "\u034f\u200b\u200c\u200d\u2060"

_JOINER, _NON_JOINER = "\u200d", "\u200c"
_VIRAMA = 9  # the combining class of the mark that silences an Indic consonant's vowel
_ARABIC_BEH = "\u0628"  # it joins on both sides
_MOST_MARKS = 4

_EMOJI_PART = r"[^\x00-\x7f\u200d\ufe0f][\ufe0f\U0001f3fb-\U0001f3ff]?"
_MAYBE_AN_EMOJI = re.compile(
    r"[0-9#*]\ufe0f\u20e3"  # a keycap
    r"|\U0001f3f4[\U000e0020-\U000e007f]{1,7}"  # a region's flag
    rf"|{_EMOJI_PART}(?:\u200d{_EMOJI_PART}){{1,3}}"
)
_AS_TEXT_OR_AS_EMOJI = re.compile(r"[\ufe0e\ufe0f]")
_JOINERS = re.compile(r"[\u200c\u200d]")
_VARIANT_OF_A_LETTER = re.compile(
    r"(?<=[\u1820-\u18aa])[\u180b-\u180f]"  # Mongolian
    # The variants that Japanese names mostly use. All 240 would carry a byte on each ideograph.
    r"|(?<=[\u3400-\u9fff\U00020000-\U000323af])[\U000e0100\U000e0101]"
)
_NEWER_THAN_PYTHON = re.compile(r"[\U0001f000-\U0001faff]")


def exact(text: str) -> str:
    """Text that someone approves character by character, with everything unseen as an escape."""
    spelled = set() if text.isascii() else _spelling_positions(text)

    def shown(match: re.Match[str]) -> str:
        char = match[0]
        return _escape(char) if _is_unseen(char) and match.start() not in spelled else char

    return _NOT_PLAIN_ASCII.sub(shown, text)


def prose(text: str) -> str:
    """Text to be read, with whatever could reorder or hide part of it as an escape."""
    tidied = text.replace("\r\n", "\n").replace("\t", "    ")
    safe = _UNSAFE_IN_PROSE.sub(lambda match: _escape(match[0]), tidied)
    spelled = _spelling_positions(safe) if _ZERO_WIDTH.search(safe) else set()

    def shown(match: re.Match[str]) -> str:
        at = match.start()
        return match[0] if at in spelled or _is_typography(safe, at) else _escape(match[0])

    return _ZERO_WIDTH.sub(shown, safe)


def one_line(text: str) -> str:
    return " ".join(prose(text).split())


def quotable(name: str) -> str:
    """A name for the gateway to put in quotes. It cannot close them, and go on as the gateway."""
    return _DOUBLE_QUOTES.sub("'", one_line(name))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def _is_unseen(char: str) -> bool:
    return unicodedata.category(char) in _UNSEEN_CATEGORIES or bool(_BLANKS.match(char))


def _is_typography(text: str, at: int) -> bool:
    char, neighbours = text[at], text[max(0, at - 1) : at] + text[at + 1 : at + 2]
    if _ZERO_WIDTH.search(neighbours):
        return False
    return char in _HYPHEN_OR_DIRECTION or (char in _BREAK_OR_JOINER and not neighbours.isascii())


def _escape(char: str) -> str:
    if char in _SHORT_ESCAPES:
        return _SHORT_ESCAPES[char]
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _spelling_positions(text: str) -> set[int]:
    """Where invisible characters are ordinary spelling, or an emoji is too new for Python."""
    positions = {it.start() for it in _VARIANT_OF_A_LETTER.finditer(text)}
    for found in (*_MAYBE_AN_EMOJI.finditer(text), *_NEWER_THAN_PYTHON.finditer(text)):
        if emoji.is_emoji(found[0]):
            positions.update(range(*found.span()))
    for found in _AS_TEXT_OR_AS_EMOJI.finditer(text, 1):
        if emoji.is_emoji(text[found.start() - 1]):
            positions.add(found.start())
    for found in _JOINERS.finditer(text, 1):
        at = found.start()
        before, after = text[max(0, at - _MOST_MARKS) : at], text[at + 1 : at + 1 + _MOST_MARKS]
        if _shapes_letters(before, found[0], after):
            positions.add(at)
    return positions


def _shapes_letters(before: str, joiner: str, after: str) -> bool:
    if not _is_of_a_script(before[-1]):
        return False
    if joiner == _NON_JOINER:
        return _is_allowed_in_a_domain(before, joiner, after)
    following = after[:1] or " "
    if _VIRAMA in (unicodedata.combining(before[-1]), unicodedata.combining(following)):
        return True
    # It gives a last letter its joined form, as in the Persian abbreviation for a solar year.
    is_last = not _is_of_a_script(following)
    return is_last and _is_allowed_in_a_domain(before, _NON_JOINER, _ARABIC_BEH)


def _is_allowed_in_a_domain(before: str, joiner: str, after: str) -> bool:
    """RFC 5892 allows one only where it changes how the letters are drawn."""
    return idna.valid_contextj(before + joiner + after, len(before))


def _is_of_a_script(char: str) -> bool:
    is_letter_or_mark = unicodedata.category(char) in ("Lo", "Mn", "Mc")
    return is_letter_or_mark and unicodedata.name(char, None) is not None
