"""Delivering a bot's updates to its webhook, again and again until they are taken."""

import asyncio
import re
from urllib.parse import urlsplit

import aiohttp

from adapters.simulators.telegram.clock import Clock
from adapters.simulators.telegram.errors import bad_request
from adapters.simulators.telegram.protocol import Json
from adapters.simulators.telegram.updates import Update, UpdateQueue

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")
FIRST_RETRY = 0.05
LONGEST_RETRY = 0.5


class Webhook:
    """Telegram calls only public HTTPS addresses. This calls only plain HTTP on loopback."""

    def __init__(self, url: str, secret: str, updates: UpdateQueue, clock: Clock) -> None:
        parts = urlsplit(url)
        if parts.scheme != "http" or parts.hostname not in LOOPBACK_HOSTS:
            raise bad_request("bad webhook: Failed to resolve host: Name or service not known")
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", secret):
            raise bad_request("secret token contains unallowed characters")
        self.url = url
        self.secret = secret
        self.last_error: Json = {}
        self._updates = updates
        self._clock = clock
        self._delivery = asyncio.create_task(self._deliver_for_ever())

    async def stop(self) -> None:
        self._delivery.cancel()
        await asyncio.wait([self._delivery])

    async def _deliver_for_ever(self) -> None:
        headers = {SECRET_HEADER: self.secret} if self.secret else {}
        connector = aiohttp.TCPConnector(force_close=True)
        async with aiohttp.ClientSession(headers=headers, connector=connector) as session:
            delay = FIRST_RETRY
            while True:
                await self._updates.wait_for_pending()
                heads = {update.order_key: update for update in reversed(self._updates.pending)}
                await asyncio.gather(*(self._deliver(session, head) for head in heads.values()))
                if all(head.acknowledged for head in heads.values()):
                    delay = FIRST_RETRY
                else:
                    await asyncio.sleep(delay)
                    delay = min(delay * 2, LONGEST_RETRY)

    async def _deliver(self, session: aiohttp.ClientSession, update: Update) -> None:
        update.deliveries += 1
        try:
            async with session.post(self.url, json=update.to_json(), allow_redirects=False) as got:
                if 200 <= got.status < 300:
                    update.acknowledged = True
                else:
                    self._failed(f"Wrong response from the webhook: {got.status} {got.reason}")
        except (aiohttp.ClientError, TimeoutError):
            self._failed("Connection refused")

    def _failed(self, reason: str) -> None:
        self.last_error = {"last_error_date": int(self._clock.now()), "last_error_message": reason}
