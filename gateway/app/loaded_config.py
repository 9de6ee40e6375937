"""Everything that people wrote for one gateway: its config, its brain and its hooks."""

import asyncio
import errno
import logging
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from adapters.registry import PLATFORMS
from gateway.infra.config.brain import BrainLoader, is_brain_file, role_names
from gateway.infra.config.files import (
    LastGood,
    SavedConfig,
    Snapshot,
    by_name,
    take_snapshot,
    watch_folder,
)
from gateway.infra.config.in_force import ConfigInForce, is_unusable
from gateway.infra.config.loading import ConfigReading, find_config, read_config
from gateway.infra.config.problems import Place, Problem, ProblemsError, Report, suggest
from gateway.infra.config.section_texts import read_what_can_be_read
from gateway.infra.db.facts import Facts
from gateway.infra.db.opening import inspecting
from gateway.model.brain import Brain
from gateway.model.errors import StartupError
from gateway.model.settings import Config
from hooks.hook import Hook
from hooks.loading import HookReader, hook_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _BrainAndHooks:
    snapshot: Snapshot
    brain: Brain
    hooks: Mapping[str, Hook]
    problems: tuple[Problem, ...]


class LoadedConfig:
    """All three are reloaded, and any thread may read them."""

    def __init__(self, in_force: ConfigInForce) -> None:
        self.in_force = in_force
        self._one_at_a_time = threading.Lock()
        self._brain_loader = BrainLoader()
        self._good_hooks = LastGood[Hook]()
        self._current = self._load(self._take_snapshot(Snapshot()))

    @classmethod
    def load(
        cls, config_path: Path | None, *, needs_brain: bool = True, allows_leavers: bool = False
    ) -> Self:
        """Raises `ProblemsError` with every mistake in the config, the brain and the hooks.

        Without `needs_brain`, only a mistake in the config itself raises. With `allows_leavers`, a
        name that the gateway once had does not, so that no removal keeps it from starting again.
        """
        path = find_config(config_path)
        reading = read_config(SavedConfig.read(path) if path else None, PLATFORMS)
        former_names = _former_names(reading) if allows_leavers else frozenset()
        loaded = cls(ConfigInForce.at_start(reading, former_names))
        if is_unusable(loaded.problems if needs_brain else reading.problems, former_names):
            raise ProblemsError(loaded.problems)
        return loaded

    @property
    def config(self) -> Config:
        return self.in_force.config

    @property
    def config_path(self) -> Path | None:
        saved = self.in_force.latest.saved
        return saved.file.path if saved else None

    @property
    def brain(self) -> Brain:
        return self._current.brain

    @property
    def hooks(self) -> Mapping[str, Hook]:
        return self._current.hooks

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Warnings, and the errors of files that broke after start-up."""
        return self._current.problems

    async def watch(self) -> None:
        """Reload the brain directory whenever it changes, until cancelled."""
        await watch_folder(self.config.brain_dir, lambda: asyncio.to_thread(self.reload))

    def reload(self) -> None:
        with self._one_at_a_time:
            before = self._current
            snapshot = self._take_snapshot(before.snapshot)
            if snapshot == before.snapshot:
                return
            self._current = self._load(snapshot)
        log.info("Reloaded the brain: %d roles, %d hooks.", len(self.brain.roles), len(self.hooks))
        for problem in self.problems:
            if problem in before.problems:
                continue
            if problem.is_error:
                log.error("%s (The file's last good version, if any, stays in force.)", problem)
            else:
                log.warning("%s", problem)

    def reload_config(self, saved: SavedConfig) -> None:
        """The brain is read again too, as its files name the config's routes, chats and secrets."""
        newer = read_what_can_be_read(saved, PLATFORMS)
        with self._one_at_a_time:
            self.in_force = self.in_force.after(newer)
            self._current = self._load(self._take_snapshot(self._current.snapshot))

    def _take_snapshot(self, previous: Snapshot) -> Snapshot:
        return take_snapshot(
            self.config.brain_dir, lambda path: is_brain_file(path) or hook_name(path), previous
        )

    def _load(self, snapshot: Snapshot) -> _BrainAndHooks:
        report = Report()
        report.extend(self.in_force.problems)
        self._report_unreadable_folders(snapshot, report)
        others = {path: file for path, file in snapshot.files.items() if not hook_name(path)}
        brain = self._brain_loader.load(others, self.config, self.in_force.variables, report)

        roles = role_names(others)
        self._check_roles_in_config(roles, brain.manifest.chief_role, report)
        self._check_listed_roles_can_run(brain, report)
        reader = HookReader(self.config, self.in_force.variables, brain.roles, roles)
        hooks = self._good_hooks.update(by_name(snapshot.files, hook_name), reader.read, report)
        return _BrainAndHooks(snapshot, brain, hooks, report.problems)

    def _check_roles_in_config(self, roles: Collection[str], chief: str, report: Report) -> None:
        reading = self.in_force.good
        for place, role in (*reading.key_roles.items(), *reading.run_roles.items()):
            if role not in roles:
                report.error(place, f"The brain has no such role. {suggest(role, roles)}")
        # A bot's role needs no file, but a misspelt chief's role would leave cards unposted.
        for place, role in reading.bot_roles.items():
            if role != chief and role not in roles:
                advice = suggest(role, sorted({chief, *roles}))
                report.warn(place, f"This role is not the chief's, and has no file. {advice}")

    def _check_listed_roles_can_run(self, brain: Brain, report: Report) -> None:
        for place, name in self.in_force.good.run_roles.items():
            role = brain.roles.get(name)
            if role and not role.can_run(self.config.default_run):
                report.warn(place, "Nothing runs this role. Give its file a `run` or a `webhook`.")

    def _report_unreadable_folders(self, snapshot: Snapshot, report: Report) -> None:
        for folder, code in snapshot.unlisted.items():
            if code != errno.ENOENT:
                report.error(Place(folder), "This folder cannot be read. Check its permissions.")
            elif self.in_force.good.names_brain or snapshot.files:
                report.warn(
                    Place(folder), "There is no such folder. Create it, or correct `brain`."
                )


def _former_names(reading: ConfigReading) -> frozenset[str]:
    """The database is opened only if its answer decides whether the config can be used."""
    errors = [problem for problem in reading.problems if problem.is_error]
    if errors and all(problem.dangling for problem in errors):
        with suppress(StartupError), inspecting(reading.config) as found:
            if found.db and found.format:
                return Facts(found.db).config_names()
    return frozenset()
