"""Listening for the one-time code that names a bot's owner."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import telegram

from adapters.backoff import Backoff
from adapters.telegram.api import Api, RawUpdate
from adapters.telegram.errors import (
    FREE_THE_BOT,
    BadTokenError,
    CompetingPollerError,
    WebhookSetError,
    translated,
)
from adapters.telegram.polling import LONG_POLL
from adapters.telegram.reading import writer_of
from adapters.telegram.status import LONGEST_RETRY
from gateway.model.settings import Bot
from gateway.ports.failures import DeliveryError
from gateway.ports.setup import Heard


@asynccontextmanager
async def listening(bot: Bot) -> AsyncIterator["TelegramPairing"]:
    api = Api(bot)
    async with api.request:
        with translated():
            webhook = await api.get_webhook_info()
        if webhook.url:
            raise WebhookSetError(
                f"This bot has a webhook, so its messages go elsewhere. {FREE_THE_BOT}"
            )
        pairing = TelegramPairing(api, await api.identity())
        yield pairing
        await pairing.confirm()


class TelegramPairing:
    def __init__(self, api: Api, me: telegram.User) -> None:
        self._api = api
        self._me = me
        self._offset: int | None = None

    def invitation(self, code: str) -> str:
        return (
            f"Open https://t.me/{self._me.username}?start={code} and press Start.\n"
            f"Or find @{self._me.username} in Telegram on your phone, and send it: {code}"
        )

    async def hear(self) -> Heard:
        while True:
            update = await self._next_update()
            if "message" in update:
                message = telegram.Message.de_json(update["message"], self._api)
                return Heard(
                    text=message.text or "",
                    user=writer_of(message),
                    name=message.from_user.name if message.from_user else "someone",
                    private=message.chat.type == telegram.Chat.PRIVATE,
                )

    async def tell(self, user: str, text: str) -> None:
        with translated():
            await self._api.send_message(user, text)

    async def confirm(self) -> None:
        """Without this, the gateway would later answer the code as a message. That is harmless."""
        with suppress(DeliveryError):
            await self._api.raw_updates(self._offset, 0)

    async def _next_update(self) -> RawUpdate:
        """One at a time, so that those after the code are left for the gateway."""
        backoff = Backoff(LONGEST_RETRY)
        while True:
            try:
                updates = await self._api.raw_updates(self._offset, LONG_POLL)
            except (BadTokenError, CompetingPollerError, WebhookSetError):
                raise
            except DeliveryError as error:
                await backoff.wait(error)
                continue
            if updates:
                self._offset = updates[0]["update_id"] + 1
                return updates[0]
