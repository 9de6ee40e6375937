"""Fetching the replies that were written while the bot was not listening."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable

from adapters.backoff import Backoff
from adapters.slack.api import SlackApi
from adapters.slack.history import Page, read_page
from adapters.slack.incoming import read_reply
from adapters.slack.logs import describe
from gateway.model.chats import Message
from gateway.ports.desk import Desk, OpenThread, Reply
from gateway.ports.failures import DeliveryError, NotNowError, RefusedError

log = logging.getLogger(__name__)


class MissedReplies:
    def __init__(
        self, bot: str, api: SlackApi, desk: Desk, on_reply: Callable[[Reply], Awaitable[None]]
    ) -> None:
        self._bot = bot
        self._api = api
        self._desk = desk
        self._on_reply = on_reply
        self._woken = asyncio.Event()
        self._requests: list[Message | None] = []
        self._unread: deque[OpenThread] = deque()

    def request(self, card: Message | None = None) -> None:
        """Read this card's thread soon or, with no card, every open thread."""
        self._requests.append(card)
        self._woken.set()

    async def run(self) -> None:
        backoff = Backoff()
        while True:
            await self._woken.wait()
            try:
                await self._step()
                backoff.reset()
            except Exception as error:
                cause = error if isinstance(error, DeliveryError) else describe(error)
                log.warning("Bot %s will look for missed replies again. %s", self._bot, cause)
                await backoff.wait()

    async def _step(self) -> None:
        if self._requests:
            await self._queue_requested()
        elif self._unread:
            # To the back first, so that a thread that keeps failing holds up no other.
            self._unread.rotate(-1)
            await self._read(self._unread[-1])
            self._unread.pop()
        else:
            self._woken.clear()

    async def _queue_requested(self) -> None:
        requests = list(self._requests)
        roots = {(card.chat.id, card.chat.thread or card.id) for card in requests if card}
        everything = None in requests
        queued = set(self._unread)
        for thread in await self._desk.open_threads(self._bot):
            is_wanted = everything or (thread.chat.id, thread.chat.thread) in roots
            if is_wanted and thread not in queued:
                self._unread.append(thread)
        del self._requests[: len(requests)]

    async def _read(self, thread: OpenThread) -> None:
        me, cursor = await self._api.me(), None
        while page := await self._page(thread, cursor):
            for message in page.messages:
                if reply := read_reply(self._bot, me, thread.chat.id, message):
                    await self._on_reply(reply)
            if not (cursor := page.next_cursor):
                return

    async def _page(self, thread: OpenThread, cursor: str | None) -> Page | None:
        while True:
            try:
                return await read_page(self._api, thread.chat, cursor, thread.after)
            except NotNowError as limit:
                await asyncio.sleep(limit.seconds)
            except RefusedError as refusal:
                log.warning("Cannot look for missed replies in %s. %s", thread.chat, refusal)
                return None
