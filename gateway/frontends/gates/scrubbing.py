"""Taking known secrets out of all that a gate's server says, and changing nothing else."""

import base64
import re
from collections.abc import Iterable, Iterator
from typing import Any

from gateway.infra.text.redaction import REDACTED, without_spans
from gateway.infra.text.secret_shapes import Span

# The members in which MCP carries an image, a sound or a file, as base64.
_BINARY = ("data", "blob")
_SHORTEST_WRAPPED = 16


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = tuple(secrets)

    def text(self, text: str) -> str:
        spans = list(self._spans(text))
        return without_spans(text, spans)[0] if spans else text

    def json(self, value: Any, name: str = "") -> Any:
        if isinstance(value, str):
            return self._binary(value) if name in _BINARY else self.text(value)
        if isinstance(value, list):
            return [self.json(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self.json(item, key) for key, item in value.items()}
        return REDACTED if type(value) is int and str(value) in self._secrets else value

    def _binary(self, encoded: str) -> str:
        """It is scrubbed inside, as a client refuses a result whose base64 is broken."""
        try:
            content = base64.b64decode(encoded, validate=True).decode(errors="surrogateescape")
        except ValueError:
            return self.text(encoded)
        scrubbed = self.text(content)
        if scrubbed == content:
            return self.text(encoded)
        return base64.b64encode(scrubbed.encode(errors="surrogateescape")).decode()

    def _spans(self, text: str) -> Iterator[Span]:
        """Encoders and terminals wrap long lines, and so may break a secret anywhere."""
        unwrapped = text.replace("\r", "").replace("\n", "")
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_WRAPPED and secret in unwrapped:
                pattern = "[\r\n]*".join(map(re.escape, secret))
            elif secret in text:
                pattern = re.escape(secret)
            else:
                continue
            yield from (found.span() for found in re.finditer(pattern, text))
