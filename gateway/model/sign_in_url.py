"""The link of a sign-in request, kept in one spelling that cannot hide where it leads."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, AnyHttpUrl, Field, ValidationInfo

from gateway.model.wire import is_stored

_LONGEST = 2000
# Browsers skip or reinterpret whatever this leaves out, each in its own way.
_PLAIN_START = re.compile(r"https?://([^/?#]+)", re.IGNORECASE)
_PLAIN_HOST = re.compile(r"[a-z0-9_.-]{1,253}|\[[0-9a-f:]+\]")


def host_of(url: str) -> str:
    """With its port, if it names one."""
    return urlsplit(url).netloc


def has_lookalike_host(url: str) -> bool:
    return any(label.startswith("xn--") for label in host_of(url).split("."))


def _as_a_browser_reads_it(url: str, info: ValidationInfo) -> str:
    """Pydantic parses by the browsers' standard, so letters outside ASCII become punycode."""
    if is_stored(info):
        return url
    start = _PLAIN_START.match(url)
    if start is None:
        raise ValueError("must be an http or https URL")
    if not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("must hold no space, backslash or unseen character: percent-encode it")
    if "@" in start[1]:
        raise ValueError("must have no user name before its host, as that can pass for the host")
    try:
        parsed = AnyHttpUrl(url)
    except ValueError:
        raise ValueError("must be a URL with a valid host and port") from None
    if not _PLAIN_HOST.fullmatch(parsed.host or ""):
        raise ValueError("must be a URL with a valid host and port")
    if (length := len(str(parsed))) > _LONGEST:
        raise ValueError(f"has {length:,} characters once encoded, and the limit is {_LONGEST:,}")
    return str(parsed)


SignInUrl = Annotated[
    str,
    AfterValidator(_as_a_browser_reads_it),
    Field(description="An http or https URL of at most 2,000 characters, with no user name."),
]
