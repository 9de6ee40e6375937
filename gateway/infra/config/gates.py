"""The `gates` section, and which of its values are secrets."""

import base64
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from gateway.infra.config.fields import (
    ConfigSecrets,
    read_command,
    read_env,
    read_http_url,
    read_path,
)
from gateway.infra.config.values import Setting, Value
from gateway.infra.config.variables import Variables
from gateway.infra.config.yaml_tree import Scalar
from gateway.infra.text.redaction import SHORTEST_STRONG_SECRET, encodings_of
from gateway.model.gates import Gate, GateServer
from gateway.model.settings import LOCAL_KEY, Config

GATE_KEYS = {
    "command": Setting("command", "Starts an MCP server that speaks on standard input and output."),
    "env": Setting("mapping", "Variables for the command, such as its credential."),
    "workdir": Setting("path", "Where the command runs. Without it, that is an empty folder."),
    "url": Setting("URL", "An MCP server that speaks Streamable HTTP, in place of `command`."),
    "headers": Setting("mapping", "Headers for the URL, such as `Authorization`."),
    "keys": Setting("list", "The asking keys that may use it, with their agents.", required=True),
    "pass": Setting("list", "Globs of the tools that run without asking."),
    "hide": Setting("list", "Globs of the tools that nobody can see or call. It wins over `pass`."),
    "wait": Setting(
        "number",
        "For how many seconds a call is held before its caller is told to send it again.",
        default=Gate.wait_seconds,
    ),
    "timeout": Setting(
        "number", "For how many seconds a tool may run.", default=Gate.timeout_seconds
    ),
}

_MOST_SECONDS = 3600
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_NAMES_A_SECRET = re.compile(r"(?i)token|secret|passw|pass$|key|auth|cookie|credential|pin$|pwd$")
_URL = re.compile(r"\w+://\S+")
_SHORTEST_NAMED_SECRET = 4


def read_gates(value: Value, config: Config, variables: Variables, folder: Path) -> dict[str, Gate]:
    """`config` has its keys and secrets. No gate may be handed those that pose as a person."""
    own_secrets = config.secrets - {key.token for key in config.keys if key.asks}
    variables = replace(variables, withheld=own_secrets)
    gates = {}
    for name, entry in replace(value, variables=variables).entries().items():
        if not _NAME.fullmatch(name):
            entry.fail("A gate's name is part of a URL. Use up to 64 letters, digits, - and _.")
        fields = entry.section(*GATE_KEYS)
        gates[name] = Gate(
            name=name,
            server=_read_server(fields, variables, folder),
            keys=_read_keys(fields["keys"], config),
            passed=tuple(glob.text() for glob in fields["pass"].words()),
            hidden=tuple(glob.text() for glob in fields["hide"].words()),
            wait_seconds=fields["wait"].number(Gate.wait_seconds, 0, _MOST_SECONDS),
            timeout_seconds=fields["timeout"].number(Gate.timeout_seconds, 0, _MOST_SECONDS),
        )
        _check_times(gates[name], fields)
    return gates


def _read_server(fields: Mapping[str, Value], variables: Variables, folder: Path) -> GateServer:
    if fields["url"].empty:
        if fields["command"].empty:
            fields["command"].fail("This is missing. Give the server's `command`, or its `url`.")
        _refuse(fields, ("headers",), "This goes with `url`. A command takes `env`.")
    else:
        _refuse(fields, ("command",), "A gate takes `command` or `url`, not both. Remove one.")
        _refuse(fields, ("env", "workdir"), "This goes with `command`. A URL takes `headers`.")
    return GateServer(
        command=read_command(fields["command"], folder),
        env=read_env(fields["env"], variables),
        workdir=read_path(fields["workdir"], folder),
        url=read_http_url(fields["url"], ConfigSecrets()),
        headers=_read_headers(fields["headers"]),
        secrets=frozenset(form for it in _secrets(fields, variables) for form in encodings_of(it)),
    )


def _refuse(fields: Mapping[str, Value], settings: tuple[str, ...], why: str) -> None:
    for setting in settings:
        if not fields[setting].empty:
            fields[setting].fail(why)


def _read_headers(value: Value) -> dict[str, str]:
    headers = {}
    for name, setting in value.entries().items():
        headers[name] = setting.text()
        if not _HEADER_NAME.fullmatch(name):
            setting.fail("This is not a header's name. Write `Name: value`.")
        elif not (headers[name].isascii() and headers[name].isprintable()):
            setting.fail("This has a line break or a character outside ASCII in it. Copy it again.")
    return headers


def _read_keys(value: Value, config: Config) -> tuple[str, ...]:
    if value.empty:
        value.fail("This is missing. List the asking keys that may use the gate, as in [coder].")
    asking = [key.name for key in config.keys if key.asks] if config.keys else [LOCAL_KEY]
    names = (item.holder("key", asking, "an asking key") for item in value.words())
    return tuple(filter(None, names))


def _check_times(gate: Gate, fields: Mapping[str, Value]) -> None:
    for setting, seconds in (("wait", gate.wait_seconds), ("timeout", gate.timeout_seconds)):
        if seconds == 0:
            fields[setting].fail("Use a number of seconds above 0.")


def _secrets(fields: Mapping[str, Value], variables: Variables) -> Iterator[str]:
    """What came from a variable, what has a secret's name, and the credentials in any URL."""
    named = [*fields["env"].entries().items(), *fields["headers"].entries().items()]
    unnamed = [("", it) for it in (*fields["command"].items(), fields["url"])]
    for name, setting in (*named, *unnamed):
        if not isinstance(setting.node, Scalar):
            continue
        text = setting.text()
        found = [*variables.used_in(setting.node.text).items(), *_credentials_in_urls(text)]
        if _NAMES_A_SECRET.search(name):
            found += [(name, part) for part in _parts_of_credential(text)]
        yield from (secret.strip() for name, secret in found if _is_worth_hiding(name, secret))


def _credentials_in_urls(text: str) -> Iterator[tuple[str, str]]:
    for url in _URL.findall(text):
        with suppress(ValueError):
            parts = urlsplit(url)
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            # With no password, the user's name is a token.
            yield ("password", password) if password else ("", user)
            yield from (it for it in parse_qsl(parts.query) if _NAMES_A_SECRET.search(it[0]))


def _parts_of_credential(text: str) -> Iterator[str]:
    """The token of `Bearer TOKEN`, and the password inside `Basic ...`."""
    scheme, _, token = text.partition(" ")
    yield token if token and scheme.lower() in ("bearer", "basic", "token") else text
    if scheme.lower() == "basic":
        with suppress(ValueError):
            yield base64.b64decode(token).decode().partition(":")[2]


def _is_worth_hiding(name: str, text: str) -> bool:
    """Hiding `true`, or the path in `${HOME}` or `${PATH}`, would only garble results."""
    text = text.strip()
    if any(map(_is_a_path, text.split(os.pathsep))) or text.lower() in ("true", "false"):
        return False
    is_named = _NAMES_A_SECRET.search(name)
    return len(text) >= (_SHORTEST_NAMED_SECRET if is_named else SHORTEST_STRONG_SECRET)


def _is_a_path(text: str) -> bool:
    return text.startswith("/") and text.strip("/") != "" and os.path.lexists(text)
