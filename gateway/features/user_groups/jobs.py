"""The chores that keep each followed group's members fresh, and give them to the config."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import timedelta

from gateway.core.context import AppContext
from gateway.core.outbox.retries import error_text
from gateway.core.signals import READERS
from gateway.features.user_groups.model import Reading
from gateway.features.user_groups.service import ask_for_members, current_users, status_of
from gateway.features.user_groups.sql import Readings
from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.model.settings import Config, FollowedGroup
from gateway.ports.failures import DeliveryError, NotNowError
from gateway.ports.surface import Platform

log = logging.getLogger(__name__)

_FRESH_FOR = timedelta(seconds=30)
_TIME_FOR_EACH_GROUP = timedelta(seconds=4)  # Slack allows 20 calls a minute
_RETRY_SECONDS = 15
_PATIENCE_SECONDS = 10
_PATIENCE_ON_SAVING_SECONDS = 3  # the rest of a saved config must not wait long


class UserGroupFollower:
    """Any replica that finds a reading old takes a new one. All go by what is stored."""

    def __init__(self, ctx: AppContext, platforms: Mapping[str, Platform]) -> None:
        self._ctx = ctx
        self._platforms = platforms
        self._readings: Mapping[FollowedGroup, Reading] = {}
        self._loading = asyncio.Lock()  # or an earlier read could land after a later one
        self._retry_at: dict[FollowedGroup, float] = {}
        self._logged: dict[str, str] = {}

    async def load(self) -> None:
        """It asks no platform, so it suits a command, and goes on while a platform hangs."""
        if self._ctx.config.followed_groups:
            await self._load()

    async def refresh(self) -> None:
        config = self._ctx.config
        await self._refresh(config.followed_groups.values(), config, _PATIENCE_SECONDS)
        self._log_changes()

    async def prepare_for(self, saved: Config) -> None:
        """Read the groups that a saved config adds, so that they are never seen empty."""
        added = set(saved.followed_groups.values()) - set(self._ctx.config.followed_groups.values())
        if not added:
            return
        with suppress(TimeoutError, UnavailableError):  # no outage may hold up a removal
            async with asyncio.timeout(_PATIENCE_ON_SAVING_SECONDS + 1):
                await self._load()
                await self._refresh(added, saved, _PATIENCE_ON_SAVING_SECONDS)

    async def _load(self) -> None:
        async with self._loading:
            self._readings = await self._ctx.read(lambda it: Readings(it.db).all(), by_key=True)
            before = self._ctx.config
            self._ctx.live_config.set_members(current_users(self._readings))
            if self._ctx.config is not before:
                self._ctx.signals.send([READERS])  # so that the members' open inboxes follow

    async def _refresh(
        self, groups: Collection[FollowedGroup], config: Config, seconds: float
    ) -> None:
        fresh_for = max(_FRESH_FOR, _TIME_FOR_EACH_GROUP * len(config.followed_groups))
        if due := {group for group in groups if self._is_due(group, fresh_for)}:
            await asyncio.gather(*(self._read(group, config, seconds) for group in due))
            await self._load()

    def _is_due(self, group: FollowedGroup, fresh_for: timedelta) -> bool:
        read_at = self._readings.get(group, Reading()).read_at
        is_old = read_at is None or clock.now() - read_at >= fresh_for
        return is_old and time.monotonic() >= self._retry_at.get(group, 0)

    async def _read(self, group: FollowedGroup, config: Config, seconds: float) -> None:
        ctx, asked_at = self._ctx, clock.now()
        try:
            users = await ask_for_members(group, config, self._platforms[group.platform], seconds)
        except DeliveryError as error:
            asked_to_wait = error.seconds if isinstance(error, NotNowError) else 0
            self._retry_at[group] = time.monotonic() + max(asked_to_wait, _RETRY_SECONDS)
            problem = error_text(ctx, error)
            await ctx.write(lambda txn: Readings(txn.db).save_problem(group, problem, asked_at))
        else:
            await ctx.write(lambda txn: Readings(txn.db).save_members(group, users, asked_at))

    def _log_changes(self) -> None:
        config = self._ctx.config
        for name, group in config.followed_groups.items():
            status = status_of(name, self._readings.get(group, Reading()), config)
            news = " ".join(filter(None, (status.summary, status.problem)))
            if self._logged.get(name) != news:
                self._logged[name] = news
                level = logging.WARNING if status.problem else logging.INFO
                log.log(logging.ERROR if status.has_lapsed else level, "Group %s: %s", name, news)
