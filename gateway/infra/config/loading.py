"""Finding the config file, and reading all of its sections."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from gateway.infra.config.bots import BOT_KEYS, with_bots_and_chats
from gateway.infra.config.fields import (
    ConfigSecrets,
    read_command,
    read_database_url,
    read_path,
    read_timezone,
)
from gateway.infra.config.files import SavedConfig
from gateway.infra.config.gates import GATE_KEYS, read_gates
from gateway.infra.config.groups import read_followed_groups
from gateway.infra.config.keys import KEY_KEYS, read_keys
from gateway.infra.config.people import PERSON_KEYS, read_people
from gateway.infra.config.problems import Place, Problem, ProblemsError, Report
from gateway.infra.config.reachability import warn_of_too_few_approvers
from gateway.infra.config.routes import TIER_KEYS, read_routes
from gateway.infra.config.rules import RULE_KEYS, read_rules
from gateway.infra.config.sections import (
    SERVER_KEYS,
    WEBHOOK_KEYS,
    read_server,
    read_webhooks,
    with_environment,
)
from gateway.infra.config.values import Setting, Value, read_yaml
from gateway.infra.config.variables import Variables
from gateway.model.settings import Config
from gateway.ports.surface import Platform

_DATA_DIR = ".sayso"
_BRAIN_DIR = "brain"

CONFIG_KEYS = {
    "server": Setting("mapping", keys=SERVER_KEYS),
    "people": Setting("list", keys=PERSON_KEYS),
    "groups": Setting(
        "mapping",
        "Groups that follow a Slack user group, such as `{oncall: {slack: S0123}}`.",
    ),
    "bots": Setting("list", keys=BOT_KEYS),
    "chats": Setting("mapping", "Names for chats, such as `{ops: 'sl:C01OPS'}`."),
    "keys": Setting("list", keys=KEY_KEYS),
    "webhooks": Setting("mapping by name", keys=WEBHOOK_KEYS),
    "routes": Setting("lists by name", keys=TIER_KEYS),
    "rules": Setting("list", keys=RULE_KEYS),
    "gates": Setting("mapping by name", keys=GATE_KEYS),
    "dataDir": Setting(
        "path",
        "Holds the SQLite file, the encryption key and the local key. Whoever can read it is in "
        "effect an owner.",
        default=_DATA_DIR,
    ),
    "database": Setting(
        "URL",
        "A `postgresql://` or `postgres://` URL, with special characters in the password "
        "percent-encoded. Without it, Sayso uses SQLite.",
    ),
    "brain": Setting("path", "The brain directory.", default=_BRAIN_DIR),
    "timezone": Setting("text", "A name such as `Europe/Berlin`.", default="UTC"),
    "defaultRun": Setting("command", "Runs the agents of a role that has no `run` or `webhook`."),
    "retentionDays": Setting(
        "number",
        "How long closed requests and idle sessions are kept. Without it, they are kept for ever.",
    ),
    "secretTtlHours": Setting(
        "number", "How long the asker can fetch a secret.", default=Config.secret_ttl_hours
    ),
}


@dataclass(frozen=True)
class ConfigReading:
    """The config as far as it could be read, with all it takes to check the brain against it."""

    config: Config
    variables: Variables
    problems: tuple[Problem, ...] = ()
    key_roles: Mapping[Place, str] = field(default_factory=dict)
    bot_roles: Mapping[Place, str] = field(default_factory=dict)
    names_brain: bool = False
    run_roles: Mapping[Place, str] = field(default_factory=dict)  # from the keys' `roles`
    saved: SavedConfig | None = None  # None if there is no file
    sections: tuple[str, ...] = ()  # those that are not empty, in the file's order
    syntax_errors: tuple[Problem, ...] = ()  # with any, the rest is of the sections that are YAML


def find_config(explicit: Path | None) -> Path | None:
    """The file from `--config`, else from SAYSO_CONFIG, else ./config.yaml if there is one."""
    if explicit is not None:
        return _existing_file(explicit, "--config")
    if from_environment := os.environ.get("SAYSO_CONFIG"):
        return _existing_file(Path(from_environment), "SAYSO_CONFIG")
    here = Path("config.yaml").absolute()
    return here if os.path.lexists(here) else None


def _existing_file(path: Path, source: str) -> Path:
    with suppress(RuntimeError):  # an unknown `~name` stays as it is, as in a shell
        path = path.expanduser()
    path = path.absolute()
    try:
        path.lstat()
    except PermissionError:
        pass  # It may well be there. Reading it says what is wrong.
    except OSError:
        message = f"There is no such file. Correct {source}, or create the file."
        raise ProblemsError([Problem(path, None, None, message)]) from None
    return path


def read_config(saved: SavedConfig | None, platforms: Mapping[str, Platform]) -> ConfigReading:
    """Raises `ProblemsError` only for a file that is not YAML at all."""
    report = Report()
    syntaxes = {name: platform.syntax for name, platform in platforms.items()}
    if saved is None:
        config = Config(_user_data_dir(), _user_brain_dir(), platforms=syntaxes)
        variables = Variables.load(None, report)
        config = with_environment(config, variables, report)
        return ConfigReading(config, variables, report.problems)

    folder = saved.file.path.absolute().parent
    variables = Variables.load(saved.dotenv, report)
    root = read_yaml(saved.file, report, variables)
    if root is None:
        raise ProblemsError(report.problems)

    fields = root.section(*CONFIG_KEYS)
    secrets, timezone = ConfigSecrets(), read_timezone(fields["timezone"])
    config = Config(
        data_dir=_read_folder(fields["dataDir"], folder) or folder / _DATA_DIR,
        brain_dir=_read_folder(fields["brain"], folder) or folder / _BRAIN_DIR,
        server=read_server(fields["server"], secrets),
        database=read_database_url(fields["database"], secrets),
        timezone=timezone,
        people=read_people(
            fields["people"], syntaxes, timezone, followed=fields["groups"].entries()
        ),
        webhooks=read_webhooks(fields["webhooks"], secrets),
        default_run=read_command(fields["defaultRun"], folder),
        retention_days=_read_retention(fields["retentionDays"]),
        secret_ttl_hours=_read_secret_ttl(fields["secretTtlHours"]),
        platforms=syntaxes,
    )
    config, bot_roles = with_bots_and_chats(
        config, fields["bots"], fields["chats"], platforms, secrets
    )
    followed_groups = read_followed_groups(fields["groups"], platforms, config.bots)
    config = replace(config, followed_groups=followed_groups)
    people = [person.name for person in config.people]
    keys, run_roles = read_keys(fields["keys"], people, fields["routes"].entries(), secrets)
    config = replace(config, keys=tuple(keys.values()), secrets=secrets.found)
    config = with_environment(config, variables, report)
    gates = read_gates(fields["gates"], config, variables, folder)
    of_gates = (gate.server.secrets for gate in gates.values())
    config = replace(config, gates=gates, secrets=config.secrets.union(*of_gates))
    config = replace(config, routes=read_routes(fields["routes"], config))
    config = replace(config, rules=read_rules(fields["rules"], config))
    if not report.failed:  # a misspelt name would be reported twice
        warn_of_too_few_approvers(fields["routes"], fields["rules"], config)
    return ConfigReading(
        config=config,
        variables=variables,
        problems=report.problems,
        bot_roles=bot_roles,
        key_roles={place: key.role for place, key in keys.items()},
        run_roles=run_roles,
        names_brain=not fields["brain"].empty,
        saved=saved,
        sections=_filled_in(fields),
    )


def _filled_in(fields: Mapping[str, Value]) -> tuple[str, ...]:
    names = (name for name, value in fields.items() if not value.empty)
    return tuple(sorted(names, key=lambda name: fields[name].place.line or 0))


def _read_folder(value: Value, base: Path) -> Path | None:
    folder = read_path(value, base)
    try:
        if folder and folder.exists() and not folder.is_dir():
            value.fail(f"{value.shown} is a file. Name a folder.")
    except OSError as error:
        value.fail(f"{value.shown} cannot be reached: {error.strerror}. Name another folder.")
    return folder


def _read_retention(value: Value) -> float | None:
    days = value.number(None, 0, 36_500)
    if days == 0:
        value.fail("Use a number above 0, or remove this key to keep requests for ever.")
    return days


def _read_secret_ttl(value: Value) -> float:
    hours = value.number(Config.secret_ttl_hours, 0, 24 * 366)
    if hours == 0:
        value.fail("Use a number above 0: the asker needs time to fetch a secret.")
    return hours


def _user_data_dir() -> Path:
    return _user_folder("XDG_DATA_HOME", ".local/share")


def _user_brain_dir() -> Path:
    return _user_folder("XDG_CONFIG_HOME", ".config") / "brain"


def _user_folder(variable: str, fallback: str) -> Path:
    # The XDG rules say to ignore a relative path.
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / fallback) / "sayso"
