"""Telegram's small, unforgiving dialect of HTML."""

import re
from dataclasses import replace

from adapters.simulators.telegram.entities import Entity, is_linkable
from adapters.simulators.telegram.errors import ApiError, bad_request

TAGS = {
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em"), "italic"),
    **dict.fromkeys(("u", "ins"), "underline"),
    **dict.fromkeys(("s", "strike", "del"), "strikethrough"),
    **dict.fromkeys(("tg-spoiler", "span"), "spoiler"),
    "a": "text_link",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
}
NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}

TAG = re.compile(r"<(?P<slash>/?)(?P<name>[^\s>]*)(?P<attributes>[^>]*)(?P<closed>>?)")
REFERENCE = re.compile(r"&(?:(lt|gt|amp|quot)|#(\d{1,6})|#x([0-9a-fA-F]{1,5}));")
HREF = re.compile(r"""href=(["'])(.*?)\1""")


def parse_html(source: str) -> tuple[str, list[Entity]]:
    text = ""
    entities = []
    opened: list[tuple[str, Entity]] = []
    position = 0
    for tag in TAG.finditer(source):
        text += _decode(source[position : tag.start()])
        position = tag.end()
        name = tag["name"].lower()
        where = f"at byte offset {len(source[: tag.start()].encode())}"
        if not tag["closed"]:
            raise _refusal(f"Unclosed start tag {where}")
        if not tag["slash"]:
            if name not in TAGS:
                raise _refusal(f'Unsupported start tag "{name}" {where}')
            href = HREF.search(tag["attributes"])
            url = _decode(href[2]) if href else None
            opened.append((name, Entity(TAGS[name], len(text), len(text), url)))
            continue
        if not opened:
            raise _refusal(f"Unexpected end tag {where}")
        expected, entity = opened.pop()
        if name != expected:
            raise _refusal(
                f'Unmatched end tag {where}, expected "</{expected}>", found "</{name}>"'
            )
        if entity.type != "text_link" or is_linkable(entity.url or ""):
            entities.append(replace(entity, end=len(text)))
    if opened:
        raise _refusal(f'Can\'t find end tag corresponding to start tag "{opened[-1][0]}"')
    return text + _decode(source[position:]), entities


def _decode(text: str) -> str:
    def character(reference: re.Match[str]) -> str:
        name, decimal, hexadecimal = reference.groups()
        return NAMED[name] if name else chr(int(decimal) if decimal else int(hexadecimal, 16))

    return REFERENCE.sub(character, text)


def _refusal(reason: str) -> ApiError:
    return bad_request(f"can't parse entities: {reason}")
