"""Reading the whole config file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from gateway.config.bots import with_bots_and_chats
from gateway.config.environment import with_environment
from gateway.config.keys import read_keys
from gateway.config.locations import user_brain_dir, user_data_dir
from gateway.config.people import read_people
from gateway.config.routes import read_routes
from gateway.config.secrets import Secrets
from gateway.config.server import read_server
from gateway.config.times import read_timezone
from gateway.config.urls import read_database_url
from gateway.config.webhooks import read_webhooks
from gateway.files.commands import read_command, read_path
from gateway.files.documents import read_yaml
from gateway.files.problems import Place, Problem, ProblemsError, Report
from gateway.files.saved import SavedFile
from gateway.files.values import Value
from gateway.files.variables import Variables
from gateway.model.settings import Config
from gateway.ports.surface import Platform

_SECTIONS = ("server", "people", "bots", "chats", "keys", "webhooks", "routes")
_SETTINGS = (
    "dataDir",
    "database",
    "brain",
    "timezone",
    "defaultRun",
    "retentionDays",
    "secretTtlHours",
)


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


def read_config(path: Path | None, platforms: Mapping[str, Platform]) -> ConfigReading:
    """Raises `ProblemsError` only for a file that is not YAML at all."""
    report = Report()
    syntaxes = {name: platform.syntax for name, platform in platforms.items()}
    if path is None:
        config = Config(user_data_dir(), user_brain_dir(), platforms=syntaxes)
        variables = Variables.load(None, report)
        config = with_environment(config, variables, report)
        return ConfigReading(config, variables, report.problems)

    folder = path.absolute().parent
    variables = Variables.load(folder / ".env", report)
    root = read_yaml(SavedFile.read(path), report, variables)
    if root is None:
        raise ProblemsError(report.problems)

    fields = root.section(*_SECTIONS, *_SETTINGS)
    secrets, timezone = Secrets(), read_timezone(fields["timezone"])
    config = Config(
        data_dir=_read_folder(fields["dataDir"], folder) or folder / ".sayso",
        brain_dir=_read_folder(fields["brain"], folder) or folder / "brain",
        server=read_server(fields["server"], secrets),
        database=read_database_url(fields["database"], secrets),
        timezone=timezone,
        people=read_people(fields["people"], syntaxes, timezone),
        webhooks=read_webhooks(fields["webhooks"], secrets),
        default_run=read_command(fields["defaultRun"], folder),
        retention_days=_read_retention(fields["retentionDays"]),
        secret_ttl_hours=_read_secret_ttl(fields["secretTtlHours"]),
        platforms=syntaxes,
    )
    config, bot_roles = with_bots_and_chats(
        config, fields["bots"], fields["chats"], platforms, secrets
    )
    people = [person.name for person in config.people]
    keys, run_roles = read_keys(fields["keys"], people, fields["routes"].entries(), secrets)
    config = replace(config, keys=tuple(keys.values()), secrets=secrets.found)
    config = with_environment(config, variables, report)
    return ConfigReading(
        config=replace(config, routes=read_routes(fields["routes"], config)),
        variables=variables,
        problems=report.problems,
        bot_roles=bot_roles,
        key_roles={place: key.role for place, key in keys.items()},
        run_roles=run_roles,
        names_brain=not fields["brain"].empty,
    )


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
