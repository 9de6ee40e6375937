"""Checking a bot's token, chats and updates, with no lasting effect on any of them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from adapters.telegram.api import Api
from adapters.telegram.errors import ADVICE, COMPETING_POLLER, FREE_THE_BOT, translated
from adapters.telegram.webhook import webhook_url
from gateway.model.chats import Chat
from gateway.model.settings import Bot, Server
from gateway.ports.setup import Finding, failure, ok, warning

Json = dict[str, Any]


@asynccontextmanager
async def probing(bot: Bot, server: Server) -> AsyncIterator["TelegramProbe"]:
    api = Api(bot)
    async with api.request:
        yield TelegramProbe(api, bot, webhook_url(bot, server))


class TelegramProbe:
    def __init__(self, api: Api, bot: Bot, own_webhook_url: str) -> None:
        self._api = api
        self._polls = bot.mode == "polling"
        self._own_webhook_url = own_webhook_url

    async def identify(self) -> str:
        return f"@{(await self._api.identity()).username} on Telegram"

    async def check_credentials(self) -> None:
        """The webhook's secret is ours to choose, so it cannot be wrong."""

    async def check_scopes(self) -> list[Finding]:
        return []

    async def check_chat(self, chat: Chat) -> Finding:
        found: Json = await self._api.raw("getChat", chat_id=chat.id)
        if found["type"] == "private":
            # getChat answers for anyone whom the bot has met. This takes the right to write.
            await self._api.raw("sendChatAction", chat_id=chat.id, action="typing")
            return ok("The bot can write to this person.")
        me = await self._api.identity()
        member: Json = await self._api.raw("getChatMember", chat_id=chat.id, user_id=me.id)
        if member["status"] in ("left", "kicked") or member.get("is_member") is False:
            return failure(f"The bot is not in this chat. {ADVICE['bot is not a member']}")
        if not _may_post(found, member):
            return failure(f"The bot may not write here. {ADVICE['rights']}")
        if chat.thread and not found.get("is_forum"):
            return warning("This chat has no topics. Take the topic's id out of its address.")
        return ok(f"The bot may post in {found.get('title')!r}.")

    async def check_updates(self, listen_seconds: int) -> list[Finding]:
        with translated():
            webhook = await self._api.get_webhook_info()
        if webhook.url and webhook.url != self._own_webhook_url:
            host = urlsplit(webhook.url).hostname
            return [failure(f"Its updates go to a webhook at {host}. {FREE_THE_BOT}")]
        if not self._polls and webhook.pending_update_count and webhook.last_error_message:
            return [
                failure(
                    f"Telegram could not deliver to {webhook.url} ({webhook.last_error_message}). "
                    "Check that the gateway is running, and that server.publicUrl reaches it."
                )
            ]
        if webhook.url or not listen_seconds:
            return []
        return [await self._listen_for_a_poller(listen_seconds)]

    async def _listen_for_a_poller(self, seconds: int) -> Finding:
        """A poller cuts our poll short, which raises, or takes the update that is waiting."""
        if waiting := await self._api.peek_at_update(seconds):
            await asyncio.sleep(seconds)
            if await self._api.peek_at_update(0) != waiting:
                return failure(COMPETING_POLLER)
        return ok(f"No other program polled in {seconds} s.")


def _may_post(chat: Json, member: Json) -> bool:
    if chat["type"] == "channel":
        return bool(member.get("can_post_messages"))
    if member["status"] == "administrator":
        return True
    rights = member if member["status"] == "restricted" else chat.get("permissions", {})
    return bool(rights.get("can_send_messages", True))
