"""The types of value that settings share: names, chats, commands, times, secrets and URLs."""

import os
import re
from dataclasses import replace
from datetime import time, timedelta
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from zoneinfo import ZoneInfo, available_timezones

import durationpy

from gateway.infra.config.problems import Place, closest, suggest
from gateway.infra.config.values import Value
from gateway.infra.config.variables import NAME, Variables
from gateway.infra.config.yaml_tree import Items, Scalar
from gateway.model.chats import Chat
from gateway.model.risk import Risk
from gateway.model.settings import Config, QuietHours

_LONGEST_NAME = 100
_LIST_FORM = "Write the command as a list: [program, argument, ...]."

_SHORTEST_DURATION = timedelta(milliseconds=1)
_LONGEST_DURATION = timedelta(days=365)
_UTC = ZoneInfo("UTC")
_TIME = r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])"
_SPAN = re.compile(rf"{_TIME}\s*[-\N{{EN DASH}}]\s*{_TIME}")

_SHORTEST_SECRET = 16
MAKE_A_TOKEN = "Make one with `openssl rand -hex 32`."


class Unique:
    """Checks that no two values are the same. Its errors never show the value."""

    def __init__(self, fix: str) -> None:
        self._fix = fix
        self._first: dict[str, Place] = {}

    def claim(self, text: str, value: Value) -> None:
        first = self._first.setdefault(text, value.place)
        if text and first != value.place:
            value.fail(f"This is the same as {first.key}, on line {first.line}. {self._fix}")


class ConfigSecrets:
    """Reads secrets, and collects them so that they can be kept out of logs and cards."""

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

    def read_bearer_token(self, value: Value) -> str:
        """A token that the operator chose, and that the gateway takes from any caller."""
        token = self.read_token(value)
        refuse_guessable(token, value)
        return token

    def note_passwords(self, url: str) -> None:
        parts = urlsplit(url)
        password = parts.password or ""
        self._found.update([password, unquote(password)])
        self._found.update(parse_qs(parts.query).get("password", []))


def read_name(value: Value, taken: Unique) -> str:
    name = value.required("Give it a name.")
    check_name(name, value)
    # Names that differ only in case would pass for each other on a card.
    taken.claim(name.casefold(), value)
    return name


def check_name(name: str, value: Value) -> None:
    if ":" in name:
        value.fail("A name cannot have a colon, which marks an address. Choose another.")
    elif not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        value.fail(
            f"A name is 1 to {_LONGEST_NAME} visible characters on one line. Choose another."
        )


def read_chat(value: Value, config: Config) -> Chat | None:
    text = value.text()
    if not text:
        return None
    try:
        return config.resolve_chat(text)
    except ValueError as error:
        name, colon, _ = text.partition(":")
        known = [bot.name for bot in config.bots] if colon else list(config.chats)
        similar = None if name in known else closest(name, known)
        value.fail(f"{error} Did you mean `{similar}`?" if similar else str(error))
        return None


def read_risk(value: Value) -> Risk | None:
    text = value.text()
    try:
        return Risk(text) if text else None
    except ValueError:
        value.fail(f"{value.shown} is not a risk. {suggest(text, list(Risk))}")
        return None


def read_path(value: Value, base: Path) -> Path | None:
    text = value.text()
    if not text:
        return None
    try:
        return Path(os.path.normpath(base / Path(text).expanduser()))
    except RuntimeError:
        value.fail(f"The home folder in {value.shown} is unknown. Write the whole path.")
        return None


def read_command(value: Value, base: Path) -> tuple[str, ...]:
    """A program and its arguments. A program written as a relative path is under `base`."""
    if isinstance(value.node, Items) and not value.node.items:
        value.fail(f"This names no program. {_LIST_FORM}")
    if isinstance(value.node, Scalar) and len(value.text().split()) > 1:
        value.fail(f"Commands run with no shell to split them. {_LIST_FORM}")
    items = value.items()
    if not items:
        return ()
    program = items[0].required(_LIST_FORM)
    if "/" in program:
        program = str(read_path(items[0], base))
    return (program, *(argument.verbatim() for argument in items[1:]))


def read_env(value: Value, variables: Variables) -> dict[str, str]:
    """Variables for a command. `${NAME}` works here, so that brain files need hold no secret."""
    env = {}
    for name, setting in replace(value, variables=variables).entries().items():
        if not re.fullmatch(NAME, name):
            setting.fail("Write `NAME: value`, with only letters, digits and _ in the name.")
        env[name] = setting.verbatim()
    return env


def read_duration(value: Value, longest: timedelta = _LONGEST_DURATION) -> timedelta | None:
    text = value.text().lower().replace(" ", "")
    if not text:
        return None
    try:
        duration: timedelta = durationpy.from_str(text)
    except ValueError:
        value.fail(f"{value.shown} is not a duration. Give it a unit, as in 90s, 10m or 1h30m.")
        return None
    if not _SHORTEST_DURATION <= duration <= longest:
        value.fail(
            f"{value.shown} is out of range. Use a duration above 0 and up to {longest.days}d."
        )
    return duration


def read_timezone(value: Value, default: ZoneInfo = _UTC) -> ZoneInfo:
    text = value.text()
    if not text:
        return default
    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        zones = sorted(available_timezones())
    # `_` and `-` cannot be ignored here as they are in keys: Etc/GMT-1 is not Etc/GMT1.
    by_lower_case = {zone.lower(): zone for zone in zones}
    if name := by_lower_case.get(text.lower().replace(" ", "_")):
        return ZoneInfo(name)
    similar = closest(text, zones)
    fix = f"Did you mean `{similar}`?" if similar else "Use a name such as Europe/Berlin."
    value.fail(f"{value.shown} is not a time zone. {fix}")
    return default


def read_quiet_hours(value: Value, timezone: ZoneInfo) -> QuietHours | None:
    text = value.text()
    if not text:
        return None
    span = _SPAN.fullmatch(text)
    if span is None:
        value.fail(
            f'{value.shown} is not a span of the day. Use 24-hour times, as in "22:00-07:00".'
        )
        return None
    start, end = time(int(span[1]) % 24, int(span[2])), time(int(span[3]) % 24, int(span[4]))
    if start == end:
        value.fail(f"{value.shown} ends when it starts. Give two different times, or remove it.")
        return None
    return QuietHours(start, end, timezone)


def refuse_guessable(secret: str, value: Value, fix: str = MAKE_A_TOKEN) -> None:
    if 0 < len(secret) < _SHORTEST_SECRET:
        value.fail(f"This could be guessed: it needs at least {_SHORTEST_SECRET} characters. {fix}")


def read_http_url(value: Value, secrets: ConfigSecrets) -> str:
    url = value.text()
    if not url:
        return ""
    if not _is_http_url(url):
        value.fail("This is not a web address. Write it like https://example.com/path.")
        return ""
    secrets.note_passwords(url)
    return url


def read_base_url(value: Value, secrets: ConfigSecrets) -> str:
    """A URL to which paths are added."""
    url = read_http_url(value, secrets)
    if url and not is_base_url(url):
        value.fail("Paths are added to this address. Remove the part from ? or # on.")
    return url


def read_database_url(value: Value, secrets: ConfigSecrets) -> str:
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
