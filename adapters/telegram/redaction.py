"""Keeping a bot's secrets out of errors, and out of the libraries' logs.

The token is part of every URL, which httpx logs at INFO and python-telegram-bot at DEBUG.
"""

import logging
import re

TALKATIVE_LOGGERS = ("httpx", "telegram.Bot", "telegram.request.BaseRequest")


class Redactor(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._secrets: set[str] = set()

    def hide(self, secret: str) -> None:
        # Its long runs too: they survive if a mistyped token is escaped, or cut, in a URL.
        self._secrets |= {secret, *re.findall(r"[A-Za-z0-9_-]{16,}", secret)}
        for name in TALKATIVE_LOGGERS:
            logging.getLogger(name).addFilter(self)

    def redact(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "[redacted]")
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        redacted = self.redact(message)
        if redacted != message:
            record.msg, record.args = redacted, None
        return True


# One for the process, as the loggers are.
REDACTOR = Redactor()
