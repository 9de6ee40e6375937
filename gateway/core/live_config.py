"""The config that a running gateway goes by, which changes with no restart."""

import asyncio
from collections.abc import Mapping

from gateway.model.settings import Config, FollowedGroup


class LiveConfig:
    """The config as it stands: the file's last good version, who is away, and followed groups.

    Only the event loop changes it. `current` is replaced whole, so any thread may read that.
    """

    def __init__(self, written: Config) -> None:
        self._written = self.current = written
        self._away: frozenset[str] = frozenset()
        self._users: Mapping[FollowedGroup, frozenset[str]] = {}
        # Held from reading who is away to `set_away`, so that a slow read cannot undo a later one.
        self.reading_absences = asyncio.Lock()

    def set_written(self, written: Config) -> None:
        self._written = written
        self._rebuild()

    def set_away(self, names: frozenset[str]) -> None:
        if names != self._away:
            self._away = names
            self._rebuild()

    def set_members(self, users: Mapping[FollowedGroup, frozenset[str]]) -> None:
        """By the platform's ids, so that they stay right when a person or a group is renamed."""
        if users != self._users:
            self._users = dict(users)
            self._rebuild()

    def _rebuild(self) -> None:
        written = self._written
        members = {}
        for name, group in written.followed_groups.items():
            users = self._users.get(group, ())
            holders = (it for it in written.people if it.accounts.get(group.platform) in users)
            members[name] = {person.name for person in holders}
        self.current = written.as_it_stands(self._away, members)
