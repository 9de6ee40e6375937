"""Everything that people wrote for one gateway: its config, its brain and its hooks."""

import asyncio
import errno
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from adapters.registry import PLATFORMS
from gateway.brain.loading import BrainLoader, is_brain_file, role_names
from gateway.config.loading import ConfigReading, read_config
from gateway.config.locations import find_config
from gateway.files.last_good import LastGood
from gateway.files.problems import Place, Problem, ProblemsError, Report
from gateway.files.snapshot import Snapshot, by_name, take_snapshot
from gateway.files.spelling import suggest
from gateway.files.watching import watch_folder
from gateway.model.brain import Brain
from hooks.hook import Hook
from hooks.loading import HookReader, hook_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Loaded:
    snapshot: Snapshot
    brain: Brain
    hooks: Mapping[str, Hook]
    problems: tuple[Problem, ...]


class Deployment:
    """The config is read once. The brain and hooks follow their files, and any thread may read."""

    def __init__(self, config_path: Path | None, reading: ConfigReading) -> None:
        self.config_path = config_path
        self.config = reading.config
        self._reading = reading
        # A command may be handed an asking key. All other secrets would let it pose as a person.
        asking_tokens = {key.token for key in self.config.keys if key.asks}
        withheld = self.config.secrets - asking_tokens
        self._variables = replace(reading.variables, withheld=withheld)
        self._brain_loader = BrainLoader(self.config, self._variables)
        self._good_hooks = LastGood[Hook]()
        self._loaded = self._load(self._look(Snapshot()))

    @classmethod
    def load(cls, config_path: Path | None, *, needs_brain: bool = True) -> Self:
        """Raises `ProblemsError` with every mistake in the config, the brain and the hooks.

        Without `needs_brain`, only a mistake in the config itself raises.
        """
        path = find_config(config_path)
        reading = read_config(path, PLATFORMS)
        deployment = cls(path, reading)
        problems = deployment.problems if needs_brain else reading.problems
        if any(problem.is_error for problem in problems):
            raise ProblemsError(deployment.problems)
        return deployment

    @property
    def brain(self) -> Brain:
        return self._loaded.brain

    @property
    def hooks(self) -> Mapping[str, Hook]:
        return self._loaded.hooks

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Warnings, and the errors of files that broke after start-up."""
        return self._loaded.problems

    async def watch(self) -> None:
        """Reload the brain directory whenever it changes, until cancelled."""
        await watch_folder(self.config.brain_dir, lambda: asyncio.to_thread(self.reload))

    def reload(self) -> None:
        before = self._loaded
        snapshot = self._look(before.snapshot)
        if snapshot == before.snapshot:
            return
        self._loaded = self._load(snapshot)
        log.info("Reloaded the brain: %d roles, %d hooks.", len(self.brain.roles), len(self.hooks))
        for problem in self.problems:
            if problem in before.problems:
                continue
            if problem.is_error:
                log.error("%s (The file's last good version, if any, stays in force.)", problem)
            else:
                log.warning("%s", problem)

    def _look(self, previous: Snapshot) -> Snapshot:
        return take_snapshot(
            self.config.brain_dir, lambda path: is_brain_file(path) or hook_name(path), previous
        )

    def _load(self, snapshot: Snapshot) -> _Loaded:
        report = Report()
        report.extend(self._reading.problems)
        self._report_unlisted(snapshot, report)
        others = {path: file for path, file in snapshot.files.items() if not hook_name(path)}
        brain = self._brain_loader.load(others, report)

        roles = role_names(others)
        self._check_roles_in_config(roles, brain.manifest.chief_role, report)
        self._check_listed_roles_can_run(brain, report)
        reader = HookReader(self.config, self._variables, brain.roles, roles)
        hooks = self._good_hooks.update(by_name(snapshot.files, hook_name), reader.read, report)
        return _Loaded(snapshot, brain, hooks, report.problems)

    def _check_roles_in_config(self, roles: Collection[str], chief: str, report: Report) -> None:
        for place, role in (*self._reading.key_roles.items(), *self._reading.run_roles.items()):
            if role not in roles:
                report.error(place, f"The brain has no such role. {suggest(role, roles)}")
        # A bot's role needs no file, but a slip in the chief's would leave cards unposted.
        for place, role in self._reading.bot_roles.items():
            if role != chief and role not in roles:
                advice = suggest(role, sorted({chief, *roles}))
                report.warn(place, f"This role is not the chief's, and has no file. {advice}")

    def _check_listed_roles_can_run(self, brain: Brain, report: Report) -> None:
        for place, name in self._reading.run_roles.items():
            role = brain.roles.get(name)
            if role and not role.can_run(self.config.default_run):
                report.warn(place, "Nothing runs this role. Give its file a `run` or a `webhook`.")

    def _report_unlisted(self, snapshot: Snapshot, report: Report) -> None:
        for folder, code in snapshot.unlisted.items():
            if code != errno.ENOENT:
                report.error(Place(folder), "This folder cannot be read. Check its permissions.")
            elif self._reading.names_brain or snapshot.files:
                report.warn(
                    Place(folder), "There is no such folder. Create it, or correct `brain`."
                )
