"""Reading the values of flags. Each function is an argparse `type`."""

import json
import re
import sys
from argparse import ArgumentTypeError
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayso.calls.attachments import MOST_BYTES
from sayso.fields import File, Link

# The first `=` before a web address ends the title, since the address may hold more.
_TITLE_AND_URL = re.compile(r"(?:(?P<title>.*?)=)??(?P<url>https?://\S+)", re.IGNORECASE)


def text(value: str) -> str:
    try:
        value.encode()
    except UnicodeEncodeError:
        raise ArgumentTypeError("is not valid UTF-8 text") from None
    return value


def duration(value: str) -> timedelta:
    import durationpy

    try:
        length: timedelta = durationpy.from_str(value.replace(" ", "").lower())
    except ValueError:
        raise ArgumentTypeError(f"{value!r} is not a duration like 90s, 15m, 2h or 1d") from None
    if length < timedelta(milliseconds=1):
        raise ArgumentTypeError(f"{value!r} must be longer than zero")
    return length


def milliseconds(value: str) -> int:
    return duration(value) // timedelta(milliseconds=1)


def lifetime_ms(value: str) -> int | None:
    return None if value.lower() == "never" else milliseconds(value)


def hours(value: str) -> float:
    return duration(value) / timedelta(hours=1)


def file_text(path: str) -> str:
    """The text of a file, or of standard input for `-`."""
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        decoded = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise ArgumentTypeError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ArgumentTypeError(f"{path} is not UTF-8 text. Save it as UTF-8") from None
    if "\0" in decoded:
        raise ArgumentTypeError(f"{path} has a NUL byte, which is not text. Save it as UTF-8")
    return decoded


def attachment(path: str) -> File:
    """A path, or standard input for `-`."""
    return ("stdin.txt", sys.stdin.buffer.read(MOST_BYTES + 1)) if path == "-" else path


def link(value: str) -> Link:
    parts = _TITLE_AND_URL.fullmatch(text(value).strip())
    host = parts and urlsplit(parts["url"]).hostname
    if not (parts and host):
        raise ArgumentTypeError("must be URL or TITLE=URL, like Build=https://example.com/42")
    described: Link = {"type": "link", "id": host, "url": parts["url"]}
    if title := (parts["title"] or "").strip():
        described["title"] = title
    return described


def json_object(value: str) -> dict[str, Any]:
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"is not valid JSON ({error})") from None
    if not isinstance(parsed, dict):
        raise ArgumentTypeError('must be a JSON object, like {"ticket": 42}')
    return parsed


def json_file(path: str) -> dict[str, Any]:
    return json_object(file_text(path))


def metadata(value: str) -> dict[str, Any]:
    if value.lstrip().startswith("{"):
        return json_object(value)
    key, equals, rest = value.partition("=")
    if not key or not equals:
        raise ArgumentTypeError("must be KEY=VALUE or a JSON object")
    return {key: rest}
