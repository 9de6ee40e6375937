"""The config that is in force, and what becomes of it when another version is saved."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from gateway.infra.config.changes import needing_restart, with_changes
from gateway.infra.config.loading import ConfigReading
from gateway.infra.config.problems import Problem, Severity
from gateway.infra.config.removals import ends_early, with_removals
from gateway.infra.config.routes import names_in
from gateway.infra.config.variables import Variables
from gateway.model.settings import Config

_NO_PEOPLE = "This is missing or empty, so the file may be half-written. List at least one owner."
_NO_KEYS = (
    "This is missing or empty, so the file may be half-written. "
    "To remove the last key, write `keys: []`."
)
_OVERRIDDEN = (
    "This change is not in force, as the gateway's environment sets the variable too. "
    "Change or unset it there, and restart."
)


@dataclass(frozen=True, eq=False)
class ConfigInForce:
    config: Config
    first: ConfigReading  # the version that the gateway started with
    good: ConfigReading  # the last version that was applied
    latest: ConfigReading  # the last that was saved
    names: frozenset[str]  # all that it has ever had, such as `person:ada`
    withheld: frozenset[str]  # the secrets that no command may be handed

    @classmethod
    def at_start(cls, reading: ConfigReading, former_names: frozenset[str]) -> Self:
        config = reading.config
        names = former_names | names_in(config)
        return cls(config, reading, reading, reading, names, _withheld(config, frozenset()))

    @property
    def is_as_saved(self) -> bool:
        return self.latest is self.good

    @property
    def problems(self) -> tuple[Problem, ...]:
        return (*(self.latest.syntax_errors or self.latest.problems), *self._overridden_changes())

    @property
    def needs_restart(self) -> tuple[str, ...]:
        return needing_restart(self.config, self.good.config)

    @property
    def variables(self) -> Variables:
        """For the commands of the brain's files."""
        return replace(self.good.variables, withheld=self.withheld)

    def after(self, newer: ConfigReading) -> Self:
        newer = replace(newer, problems=(*newer.problems, *self._lost_sections(newer)))
        if newer.syntax_errors or is_unusable(newer.problems, self.names):
            return replace(self, config=with_removals(self.config, self.good, newer), latest=newer)
        return replace(
            self,
            config=with_changes(self.config, newer.config),
            good=newer,
            latest=newer,
            names=self.names | names_in(newer.config),
            withheld=_withheld(newer.config, self.withheld),
        )

    def _overridden_changes(self) -> Iterator[Problem]:
        """As after `source .env`, where a replaced token would go on working unnoticed."""
        dotenv = self.latest.saved.dotenv if self.latest.saved else None
        for name, value in self.latest.variables.overridden.items():
            if dotenv and value != self.first.variables.overridden.get(name):
                yield Problem(dotenv.path, None, name, _OVERRIDDEN, Severity.WARNING)

    def _lost_sections(self, newer: ConfigReading) -> Iterator[Problem]:
        """At a start these would mean the implicit owner and the local key."""
        if newer.saved is None or newer.syntax_errors:
            return
        lost = set(self.good.sections) - set(newer.sections)
        if "people" in lost:
            yield Problem(newer.saved.file.path, None, "people", _NO_PEOPLE)
        if "keys" in lost and self.config.keys and ends_early(self.good, newer):
            yield Problem(newer.saved.file.path, None, "keys", _NO_KEYS)


def is_unusable(problems: Iterable[Problem], former_names: Collection[str]) -> bool:
    """A dangling name that the gateway once had is a leaver's. Any other is a typo."""
    return any(problem.is_error and problem.dangling not in former_names for problem in problems)


def _withheld(config: Config, before: frozenset[str]) -> frozenset[str]:
    """A command may be handed an asking key. All other secrets would let it pose as a person."""
    return (before | config.secrets) - {key.token for key in config.keys if key.asks}
