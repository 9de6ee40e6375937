"""Letting a burst of cards to one chat sound once."""

import time

from gateway.model.chats import Chat

_QUIET_GAP_SECONDS = 10


class Bursts:
    def __init__(self) -> None:
        self._last_post: dict[tuple[Chat, bool], float] = {}

    def note(self, chat: Chat, blocking: bool) -> None:
        self._last_post[chat, blocking] = time.monotonic()

    def under_way(self, chat: Chat, blocking: bool) -> bool:
        """A backlog of detached cards does not silence one that something is waiting for."""
        since = time.monotonic() - _QUIET_GAP_SECONDS
        urgencies = (True,) if blocking else (True, False)
        return any(self._last_post.get((chat, urgent), since) > since for urgent in urgencies)
