"""The terms of Slack's Web API."""

from typing import Any

Json = dict[str, Any]


class ApiError(Exception):
    """An answer with `ok: false`."""

    def __init__(self, code: str, **details: Any) -> None:
        super().__init__(code)
        self.code = code
        self.details = details


class RateLimitedError(ApiError):
    def __init__(self, seconds: int) -> None:
        super().__init__("ratelimited")
        self.seconds = seconds


def length(text: str) -> int:
    """In UTF-16 units, so that an emoji counts as two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def is_on(flag: object) -> bool:
    """A flag is a boolean in a JSON body, and a string in a form."""
    return flag in (True, "1", "true")


def is_off(flag: object) -> bool:
    return flag in (False, "0", "false")
