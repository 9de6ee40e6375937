"""Which lanes this replica runs."""

import time
from collections.abc import Collection

from gateway.model.jobs import bot_of_lane, hook_of_lane
from gateway.services.core import Core

# A new bot or hook reaches the replicas one by one, and one that lacks it would give its jobs up.
_LEFT_TO_OTHERS_SECONDS = 300


class Remit:
    def __init__(self, core: Core, bots: Collection[str]) -> None:
        self._core = core
        self._peers = core.store.peers
        self._bots = bots
        self._left_since: dict[str, float] = {}

    def covers(self, lane: str) -> bool:
        if self._peers.problem:
            return False  # we look dead to the others, who would run our jobs again
        if bot := bot_of_lane(lane):
            return self._peers.leads(bot) if bot in self._bots else self._is_unclaimed(lane)
        if hook := hook_of_lane(lane):
            return self._core.hooks().has(hook) or self._is_unclaimed(lane)
        return True

    def note_due(self, lanes: Collection[str]) -> None:
        """Any other lane has been seen to."""
        self._left_since = {lane: at for lane, at in self._left_since.items() if lane in lanes}

    def _is_unclaimed(self, lane: str) -> bool:
        left_for = time.monotonic() - self._left_since.setdefault(lane, time.monotonic())
        return self._peers.count == 1 or left_for > _LEFT_TO_OTHERS_SECONDS
