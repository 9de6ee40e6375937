"""Whether the running gateways follow their saved configs, for `doctor` and the status page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gateway.features.monitoring.model import ConfigProblem, ConfigReport
from gateway.infra.cipher import Cipher
from gateway.infra.config.files import SavedConfig


@dataclass(frozen=True, slots=True)
class ConfigConcern:
    summary: str
    is_error: bool
    problems: tuple[ConfigProblem, ...] = ()


def file_digest(saved: SavedConfig | None, cipher: Cipher) -> str:
    files = (saved.file, saved.dotenv) if saved else ()
    return cipher.digest("config files", repr([file and file.data for file in files]))


def concerns_in(reports: Sequence[ConfigReport]) -> list[ConfigConcern]:
    """What replicas say alike is said once."""
    gateways: dict[ConfigConcern, list[str]] = {}
    for report in reports:
        for concern in _concerns_of(report):
            gateways.setdefault(concern, []).append(report.gateway)
    concerns = [
        concern if len(names) == len(reports) else _only_on(names, concern)
        for concern, names in gateways.items()
    ]
    return [*concerns, *_differences(reports)]


def _concerns_of(report: ConfigReport) -> Iterator[ConfigConcern]:
    if not report.is_as_saved:
        summary = "The saved config has a mistake, so the last good one stays in force"
        if report.removed:
            summary += f", without {', '.join(report.removed)}"
        advice = "Mend it before you restart the gateway."
        yield ConfigConcern(f"{summary}. {advice}", True, report.problems)
    elif report.problems:
        is_error = any(problem.is_error for problem in report.problems)
        yield ConfigConcern(
            "The saved config is in force, with problems.", is_error, report.problems
        )
    if report.needs_restart:
        settings = _listed(report.needs_restart)
        summary = f"Restart the gateway to apply the change to {settings}."
        yield ConfigConcern(summary, False)


def _only_on(gateways: Sequence[str], concern: ConfigConcern) -> ConfigConcern:
    summary = f"On {', '.join(gateways)}: {concern.summary}"
    return ConfigConcern(summary, concern.is_error, concern.problems)


def _differences(reports: Sequence[ConfigReport]) -> Iterator[ConfigConcern]:
    for other in reports[1:]:
        first = reports[0]
        differing = [
            name
            for name, digest in first.setting_digests.items()
            if other.setting_digests.get(name, digest) != digest
        ]
        if differing:
            summary = (
                f"The replicas {first.gateway} and {other.gateway} differ in {_listed(differing)}. "
                "Give them the same config, or each will judge by its own."
            )
            yield ConfigConcern(summary, True)


def _listed(settings: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in settings)
