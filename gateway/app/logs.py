"""The log: each record is one line of fields with no secret in it, whichever library wrote it.

A line's own fields come in `extra={"fields": {...}}`, apart from its message, so that nobody's
text can pose as a field.
"""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime

from gateway.infra.text.escaping import shorten
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.model.errors import marked_request

log = logging.getLogger(__name__)

_OURS = ("gateway", "adapters", "hooks", "sayso")
# Their warnings are routine: a chore that overran its interval, a file that changed.
_CHATTY = ("apscheduler.scheduler", "apscheduler.executors", "watchfiles")

_NEEDS_NO_QUOTES = re.compile(r"[\w.:/@+-]+", re.ASCII)
_LONGEST_VALUE = 16_000

_INNERMOST_FRAMES = 15
# Their messages quote the value that was refused.
_QUOTING = (ValueError, LookupError)

_Fields = Mapping[str, str]


def start_logging(level: str, secrets: Iterable[str], log_format: str) -> None:
    LOG_SECRETS.hide(*secrets)
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(log_format))
    handler.setLevel(level.upper())
    handler.addFilter(_may_be_logged)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # Where and on which thread a line was logged is not shown, so it need not be looked up.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None  # as the logging manual advises
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.ERROR)
    _capture_what_python_prints()


class LineFormatter(logging.Formatter):
    def __init__(self, log_format: str = "text") -> None:
        super().__init__()
        formats: dict[str, Callable[[_Fields], str]] = {"text": _as_pairs, "json": json.dumps}
        self._write = formats[log_format]

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        heading = {
            "time": moment.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        fields = _fields_of(record)
        if record.exc_info and (error := record.exc_info[1]):
            if request_id := marked_request(error):
                fields = {"hitlId": request_id} | fields
            fields["error"] = _traceback_of(error)
        return self._write(heading | _redacted(fields))


def _may_be_logged(record: logging.LogRecord) -> bool:
    """Below WARNING libraries log whole URLs and bodies, and some set their own level."""
    return record.levelno >= logging.WARNING or record.name.partition(".")[0] in _OURS


def _capture_what_python_prints() -> None:
    logging.raiseExceptions = False  # or a full disk makes it print a record unredacted
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, trace: log.critical("The gateway failed.", exc_info=error)
    threading.excepthook = lambda failure: log.error("A thread failed.", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.error("A clean-up failed.", exc_info=failure.exc_value)


def _fields_of(record: logging.LogRecord) -> dict[str, str]:
    fields = {name: str(value) for name, value in getattr(record, "fields", {}).items()}
    message = _message_of(record)
    return {**fields, "msg": message} if message else fields


def _message_of(record: logging.LogRecord) -> str:
    try:
        message = record.getMessage().strip()
    except Exception:  # left to itself, `logging` would print the arguments as they are
        return str(record.msg)
    if record.name == "asyncio":  # its further lines quote a task's result and arguments
        return message.partition("\n")[0]
    return message


def _redacted(fields: dict[str, str]) -> dict[str, str]:
    """It runs before a value is cut or escaped, either of which could disguise a secret."""
    together = "\n".join(fields.values())
    if len(together) <= _LONGEST_VALUE and LOG_SECRETS.redact(together) == together:
        return fields
    return {
        name: shorten(LOG_SECRETS.redact(value), _LONGEST_VALUE) for name, value in fields.items()
    }


def _as_pairs(fields: _Fields) -> str:
    return " ".join(f"{name}={_quoted(value)}" for name, value in fields.items())


def _quoted(value: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    # JSON leaves some line breaks and terminal controls as they are, unless it must be ASCII.
    return json.dumps(value, ensure_ascii=not value.isprintable())


def _traceback_of(error: BaseException) -> str:
    """Where it happened, but not the data that caused it.

    That data may be a secret that a person has just typed, which no pattern would find.
    """
    return "\nCaused by ".join(map(_described, _with_causes(error, set())))


def _with_causes(error: BaseException, seen: set[int]) -> Iterator[BaseException]:
    if id(error) in seen:
        return
    seen.add(id(error))
    yield error
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    for inner in (*members, cause):
        if inner is not None:
            yield from _with_causes(inner, seen)


def _described(error: BaseException) -> str:
    # After its first line, a database's message quotes the row.
    message = "" if isinstance(error, _QUOTING) else str(error).partition("\n")[0]
    heading = f"{type(error).__name__}: {message}" if message else type(error).__name__
    frames = traceback.format_tb(error.__traceback__, limit=-_INNERMOST_FRAMES)
    return f"{heading}\nTraceback:\n{''.join(frames).rstrip()}" if frames else heading
