"""Checking the config that the running gateways have in force, which may not be the file's."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from adapters.registry import PLATFORMS
from gateway.app.commands.doctor.results import Check, Results
from gateway.app.data_dir import recorded_cipher
from gateway.features.monitoring.configs import concerns_in, file_digest
from gateway.features.monitoring.model import ConfigReport
from gateway.features.monitoring.sql import ConfigReports
from gateway.infra.config.files import SavedConfig
from gateway.infra.config.loading import ConfigReading, find_config
from gateway.infra.config.problems import Problem, ProblemsError
from gateway.infra.config.section_texts import read_what_can_be_read
from gateway.infra.db.base import Db
from gateway.infra.db.migrate import newest_format
from gateway.infra.db.opening import Inspection, inspecting
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.infra.text.units import counted
from gateway.model.errors import StartupError
from gateway.ports.setup import Finding, failure, ok, skipped, warning

_SECONDS_TO_APPLY = 5
_SECONDS_BETWEEN_LOOKS = 0.1
_ANOTHER_VERSION = (
    "The gateway has not read this version of the config and its .env. "
    "Check that it was started with this file, and read its log."
)


def check_config_in_force(
    reading: ConfigReading, shown: Iterable[Problem], found: Inspection, results: Results
) -> None:
    """`shown` are the problems that were found in the files, which need not be said twice."""
    if found.is_served and found.db and found.format == newest_format():
        results.add(Check.CONFIG_IN_FORCE, *_findings(reading, shown, found.db))
    else:
        results.add(Check.CONFIG_IN_FORCE, skipped("No gateway of this version is running."))


def check_what_a_broken_config_left(config_path: Path | None, results: Results) -> None:
    """The part of the file that can be read usually says where the database is."""
    with suppress(ProblemsError, StartupError):
        if path := find_config(config_path):
            reading = read_what_can_be_read(SavedConfig.read(path), PLATFORMS)
            LOG_SECRETS.hide(*reading.config.secrets)
            with inspecting(reading.config) as found:
                if found.is_served:
                    check_config_in_force(reading, (), found, results)


def _findings(reading: ConfigReading, shown: Iterable[Problem], db: Db) -> Iterator[Finding]:
    cipher = recorded_cipher(reading.config, db)
    if cipher and not _has_been_read(file_digest(reading.saved, cipher), reading.saved, db):
        yield warning(_ANOTHER_VERSION)
    reports = ConfigReports(db).of_running_gateways()
    texts = set(map(str, shown))
    concerns = concerns_in([_without(texts, report) for report in reports])
    for concern in concerns:
        message = " ".join([concern.summary, *(problem.text for problem in concern.problems[:1])])
        yield failure(message) if concern.is_error else warning(message)
    if not concerns:
        yield ok(_all_is_well(reports))


def _without(texts: Collection[str], report: ConfigReport) -> ConfigReport:
    others = tuple(problem for problem in report.problems if problem.text not in texts)
    return report.model_copy(update={"problems": others})


def _has_been_read(digest: str, saved: SavedConfig | None, db: Db) -> bool:
    """A version that was only just saved is waited for."""
    deadline = min(_saved_at(saved), time.time()) + _SECONDS_TO_APPLY
    while not any(it.file_digest == digest for it in ConfigReports(db).of_running_gateways()):
        if time.time() > deadline:
            return False
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return True


def _saved_at(saved: SavedConfig | None) -> float:
    files = filter(None, (saved.file, saved.dotenv) if saved else ())
    return max((file.path.stat().st_mtime for file in files if not file.failure), default=0)


def _all_is_well(reports: Sequence[ConfigReport]) -> str:
    return f"The last version that was read is in force, on {counted(len(reports), 'gateway')}."
