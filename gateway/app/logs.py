"""The log: one way out for all that the process has to say, whichever library says it."""

import logging
import sys
import threading
from collections.abc import Iterable

from gateway.app.log_lines import LineFormatter
from gateway.text.log_secrets import LOG_SECRETS

log = logging.getLogger(__name__)

_OURS = ("gateway", "adapters", "hooks", "sayso")
# Their warnings are routine: a chore that overran its interval, a file that changed.
_CHATTY = ("apscheduler.scheduler", "apscheduler.executors", "watchfiles")


def start_logging(level: str, secrets: Iterable[str], log_format: str = "text") -> None:
    LOG_SECRETS.hide(*secrets)
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(log_format))
    handler.setLevel(level.upper())
    handler.addFilter(_is_fit_to_log)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # Where and on which thread a line was logged is not shown, so it need not be looked up.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None  # as the logging manual advises
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.ERROR)
    _capture_what_python_prints()


def _is_fit_to_log(record: logging.LogRecord) -> bool:
    """Below WARNING libraries log whole URLs and bodies, and some set their own level."""
    return record.levelno >= logging.WARNING or record.name.partition(".")[0] in _OURS


def _capture_what_python_prints() -> None:
    logging.raiseExceptions = False  # or a full disk makes it print a record unredacted
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, trace: log.critical("The gateway failed.", exc_info=error)
    threading.excepthook = lambda failure: log.error("A thread failed.", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.error("A clean-up failed.", exc_info=failure.exc_value)
