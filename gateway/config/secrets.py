"""Reading the config's secrets, and remembering them so that they can be kept out of sight."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

from gateway.config.names import Unique
from gateway.files.values import Value


class Secrets:
    def __init__(self) -> None:
        self._found: set[str] = set()
        self._tokens = Unique("Each bot and each key needs a token of its own.")

    @property
    def found(self) -> frozenset[str]:
        return frozenset(self._found - {""})

    def read(self, value: Value) -> str:
        secret = value.text()
        if not re.fullmatch(r"[!-~]*", secret):
            value.fail("This has a space or a character outside ASCII in it. Copy it again.")
        self._found.add(secret)
        return secret

    def read_token(self, value: Value) -> str:
        """A secret that says who is calling, and so cannot be shared."""
        token = self.read(value)
        self._tokens.claim(token, value)
        return token

    def note_passwords(self, url: str) -> None:
        parts = urlsplit(url)
        password = parts.password or ""
        self._found.update([password, unquote(password)])
        self._found.update(parse_qs(parts.query).get("password", []))
