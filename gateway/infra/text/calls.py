"""A call as text. No name or value can pass for another argument, or for a value of another type.

Like an operation, the text still needs `escaping.exact` before anyone reads it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from gateway.model.payload import Call

_PLAIN_NAME = re.compile(r"[\w./-]+")
# JSON would fill a script or a command with backslashes that are not in it.
_READS_BADLY_AS_JSON = re.compile(r'[\n"\\]')
_LONGEST_ON_ONE_LINE = 80


def call_line(call: Call) -> str:
    """For lists, such as `refund(order=1187, reason="late")`."""
    arguments = (f"{_name(name)}={_json(value)}" for name, value in call.arguments.items())
    return f"{_name(call.name)}({', '.join(arguments)})"


def call_text(call: Call) -> str:
    """For cards: the name, and each argument on a line of its own."""
    lines = [_name(call.name)]
    for name, value in call.arguments.items():
        lines += _argument_lines(_name(name), value)
    return "\n".join(lines)


def _argument_lines(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, str) and _READS_BADLY_AS_JSON.search(value):
        yield f"  {name}:"
        yield from (f"  │ {line}" for line in value.split("\n"))
        return
    written = _json(value)
    if len(written) <= _LONGEST_ON_ONE_LINE or not isinstance(value, dict | list):
        yield f"  {name}: {written}"
        return
    # Only one level is spread out. Indenting every level could multiply the size by the depth.
    if isinstance(value, dict):
        members = [f"{_json(key)}: {_json(item)}" for key, item in value.items()]
    else:
        members = [_json(item) for item in value]
    yield f"  {name}: {written[0]}"
    yield from (f"    {member}," for member in members)
    yield f"  {written[-1]}"


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else _json(name)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
