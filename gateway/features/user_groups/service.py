"""Asking a platform who is in a group, and saying how each followed group stands."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from gateway.core.sql.tables import Tables
from gateway.features.user_groups.model import Reading
from gateway.features.user_groups.sql import Readings
from gateway.model import clock
from gateway.model.settings import Config, FollowedGroup
from gateway.ports.failures import DeliveryError, RefusedError
from gateway.ports.surface import Platform


@dataclass(frozen=True, slots=True)
class GroupStatus:
    name: str
    group: FollowedGroup
    members: list[str]  # those who count
    unlisted: int  # how many more the platform has, who are not in `people`
    read_at: datetime | None
    problem: str | None
    has_lapsed: bool

    @property
    def summary(self) -> str:
        if self.has_lapsed:
            return "It counts as empty, as it cannot be refreshed."
        names = ", ".join(self.members) or "none of the config's people"
        if self.problem:
            return f"It cannot be refreshed, and keeps {names} for up to ten minutes."
        others = (
            f", and {self.unlisted} more whom the config does not list" if self.unlisted else ""
        )
        return f"It has {names}{others if self.members else ''}."


async def ask_for_members(
    group: FollowedGroup, config: Config, platform: Platform, seconds: float
) -> frozenset[str]:
    """Each of the platform's bots is tried, as they may be in different workspaces."""
    bots = [bot for bot in config.bots if bot.on and bot.platform == group.platform]
    title = group.platform.capitalize()
    if not bots or platform.user_groups is None:
        raise RefusedError(f"No {title} bot is on. Add one with `sayso init`, and restart.")
    errors = []
    for bot in bots:
        try:
            async with asyncio.timeout(seconds / len(bots)):
                return await platform.user_groups.members(bot, group.id)
        except DeliveryError as error:
            errors.append(error)
        except TimeoutError:
            errors.append(DeliveryError(f"{title} did not answer in time."))
    raise errors[0]


def current_users(readings: Mapping[FollowedGroup, Reading]) -> dict[FollowedGroup, frozenset[str]]:
    now = clock.now()
    return {group: reading.users_at(now) for group, reading in readings.items()}


def group_statuses(config: Config, tables: Tables) -> list[GroupStatus]:
    readings = Readings(tables.db).all()
    return [
        status_of(name, readings.get(group, Reading()), config)
        for name, group in config.followed_groups.items()
    ]


def status_of(name: str, reading: Reading, config: Config) -> GroupStatus:
    group, now = config.followed_groups[name], clock.now()
    users = reading.users_at(now)
    members = [it.name for it in config.people if it.accounts.get(group.platform) in users]
    return GroupStatus(
        name=name,
        group=group,
        members=members,
        unlisted=len(users) - len(members),
        read_at=reading.read_at,
        problem=reading.problem,
        has_lapsed=reading.has_lapsed(now),
    )
