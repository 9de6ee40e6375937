"""The log, with secrets taken out of every line, whichever library wrote it."""

import logging
import time
from collections.abc import Iterable

from gateway.text.redaction import Redactor

# These log whole URLs or message bodies below WARNING, or a line for every tick.
_QUIET = ("httpx", "httpcore", "telegram", "slack_sdk", "slack_bolt", "alembic", "uvicorn")
_SILENT = ("apscheduler.scheduler", "apscheduler.executors", "watchfiles")


class _RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        self.converter = time.gmtime
        self._redactor = Redactor(secrets)

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor.text(super().format(record))


def start_logging(level: str, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter(secrets))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    # Where and on which thread a line was logged is not shown, so it need not be looked up.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    for name in _QUIET:
        logging.getLogger(name).setLevel(logging.WARNING)
    for name in _SILENT:
        logging.getLogger(name).setLevel(logging.ERROR)
