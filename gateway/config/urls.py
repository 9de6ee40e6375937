"""The URLs in the config. Errors never show one, as it may hold a credential."""

import re
from urllib.parse import urlsplit

from gateway.config.secrets import Secrets
from gateway.files.values import Value


def read_http_url(value: Value, secrets: Secrets) -> str:
    url = value.text()
    if not url:
        return ""
    if not _is_http_url(url):
        value.fail("This is not a web address. Write it like https://example.com/path.")
        return ""
    secrets.note_passwords(url)
    return url


def read_base_url(value: Value, secrets: Secrets) -> str:
    """A URL to which paths are added."""
    url = read_http_url(value, secrets)
    if url and not is_base_url(url):
        value.fail("Paths are added to this address. Remove the part from ? or # on.")
    return url


def read_database_url(value: Value, secrets: Secrets) -> str:
    text = value.text()
    if not text:
        return ""
    scheme, separator, rest = text.partition("://")
    if not separator or scheme.lower() not in ("postgresql", "postgres"):
        value.fail(
            "Write postgresql://user:password@host/database, or leave this empty for SQLite."
        )
        return ""
    url = f"postgresql://{rest}"
    if not _has_valid_port(url) or urlsplit(url).netloc.count("@") > 1:
        value.fail(
            "This URL cannot be read. Check its port, and percent-encode any of @ / ? # [ ] "
            "in its password."
        )
        return ""
    secrets.note_passwords(url)
    return url


def is_base_url(url: str) -> bool:
    return _is_http_url(url) and "?" not in url and "#" not in url


def _is_http_url(url: str) -> bool:
    if re.search(r"\s", url) or not url.isprintable() or not _has_valid_port(url):
        return False
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _has_valid_port(url: str) -> bool:
    try:
        return urlsplit(url).port != 0
    except ValueError:
        return False
