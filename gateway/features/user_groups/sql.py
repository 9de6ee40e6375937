"""The last reading of each followed group, which every replica and command goes by."""

from datetime import datetime

from sqlalchemy import Connection, select

from gateway.features.user_groups.model import Reading
from gateway.infra.db.facts import Facts
from gateway.infra.db.schema import facts
from gateway.infra.db.statements import lock_name
from gateway.model.settings import FollowedGroup

_PREFIX = "user group "


class Readings:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def all(self) -> dict[FollowedGroup, Reading]:
        rows = self._db.execute(select(facts).where(facts.c.name.startswith(_PREFIX)))
        return {_group_of(row.name): Reading.from_stored(row.value) for row in rows}

    def save_members(self, group: FollowedGroup, users: frozenset[str], asked_at: datetime) -> None:
        if self._lock_if_older(group, asked_at):
            self._save(group, Reading(users=users, read_at=asked_at))

    def save_problem(self, group: FollowedGroup, problem: str, asked_at: datetime) -> None:
        if last := self._lock_if_older(group, asked_at):
            self._save(group, last.model_copy(update={"problem": problem}))

    def _lock_if_older(self, group: FollowedGroup, asked_at: datetime) -> Reading | None:
        """None if another replica has asked later, and was answered sooner."""
        lock_name(self._db, _name_of(group))
        stored = Facts(self._db).get(_name_of(group))
        last = Reading.from_stored(stored) if stored else Reading()
        return None if last.read_at and last.read_at > asked_at else last

    def _save(self, group: FollowedGroup, reading: Reading) -> None:
        Facts(self._db).set(_name_of(group), reading.model_dump_json())


def _name_of(group: FollowedGroup) -> str:
    return f"{_PREFIX}{group.platform}:{group.id}"


def _group_of(name: str) -> FollowedGroup:
    platform, _, group_id = name.removeprefix(_PREFIX).partition(":")
    return FollowedGroup(platform, group_id)
