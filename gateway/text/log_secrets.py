"""The secrets that this process holds, so that no line of its log gives one away."""

import re
from functools import lru_cache

from gateway.text.redaction import Redactor

# What survives of a secret that is escaped, or cut, in a URL.
_LONG_RUN = re.compile(r"[A-Za-z0-9_-]{16,}")


class LogSecrets:
    def __init__(self) -> None:
        self._known: frozenset[str] = frozenset()

    def hide(self, *secrets: str) -> None:
        runs = [run for secret in secrets for run in _LONG_RUN.findall(secret)]
        self._known = self._known.union(secrets, runs)

    def redact(self, text: str) -> str:
        """Also takes out whatever has the shape of a secret."""
        return _redactor_for(self._known).text(text)


@lru_cache(maxsize=1)
def _redactor_for(known: frozenset[str]) -> Redactor:
    return Redactor(known)


# One for the process, as its log is. Whoever reads or derives a secret adds it.
LOG_SECRETS = LogSecrets()
