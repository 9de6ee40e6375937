"""What Telegram does to plain text unasked: it alters some characters, and links some words."""

import re

LINE_BREAKS = re.compile(r"\r\n|[\x85\u2028\u2029]")
BECOMES_SPACE = re.compile(r"[\x00-\x09\x0b\x0c\x0e-\x1f]")
VANISHES = re.compile(r"[\r\u202a-\u202e\u030a\u0333\u033f]")
UNENCODABLE = re.compile(r"[\ud800-\udfff]")
ALTERED = re.compile(
    "|".join(each.pattern for each in (BECOMES_SPACE, VANISHES, UNENCODABLE)) + r"|[\u2028\u2029]"
)

# Every @mention and /command that Telegram finds, and a little more. Not a/b, /a/b or a@b.
TAPPABLE = re.compile(r"(?<!\w)@\w+|(?<![\w/])/\w++(?:@\w++)?+(?!/)", re.ASCII)

# At least one match for each URL, address, tag or phone number that Telegram may link.
LINKABLE = re.compile(r"://|\.[^\W\d_]{2}|\d\.\d+\.\d+\.\d|[#$]\w|\+\d")

WORD_JOINER = "\u2060"


def as_shown(text: str) -> str:
    """Make Telegram's changes first, as they can join `@` and a name into a mention."""
    text = LINE_BREAKS.sub("\n", text)
    text = BECOMES_SPACE.sub(" ", text)
    return UNENCODABLE.sub("\ufffd", VANISHES.sub("", text))


def exact(text: str) -> str:
    """Show as an escape whatever Telegram would alter."""
    return ALTERED.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def untappable(text: str) -> str:
    """Break each mention and command invisibly, where there is no formatting to wrap it in."""
    return TAPPABLE.sub(lambda found: found[0][0] + WORD_JOINER + found[0][1:], text)
