"""Posting cards and editing them."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from adapters.slack import drawing, duplicates, fallback
from adapters.slack.api import SlackApi
from adapters.slack.attachments import Attachments
from adapters.slack.channels import Channels
from adapters.slack.drawing import Json
from adapters.slack.errors import DrawingError
from adapters.slack.missed_replies import MissedReplies
from gateway.model.cards import Card
from gateway.model.chats import Chat, Message
from gateway.ports.failures import RefusedError
from gateway.ports.surface import Post

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class Poster:
    def __init__(
        self,
        api: SlackApi,
        channels: Channels,
        attachments: Attachments,
        missed_replies: MissedReplies,
    ) -> None:
        self._api = api
        self._channels = channels
        self._attachments = attachments
        self._missed_replies = missed_replies

    async def post(self, post: Post) -> Message:
        chat = await self._channels.resolve(post.chat)
        extras: Json = {"metadata": duplicates.marking(post.key)}
        if post.under:
            chat = replace(chat, thread=chat.thread or post.under)
            # Only those who follow a thread would see a plain reply in it.
            extras["reply_broadcast"] = True
        if post.maybe_sent and (
            earlier := await duplicates.find_earlier(self._api, chat, post.key)
        ):
            await self.update(earlier, post.card)
            # People could reply to it while we did not know that it was there.
            self._missed_replies.request(earlier)
            return earlier

        async def send(content: Json) -> Message:
            return await self._channels.post(chat, {**content, **extras})

        self._api.pace("chat.postMessage", chat.id)
        return await self._show(post.card, chat, send)

    async def update(self, message: Message, card: Card) -> None:
        async def send(content: Json) -> None:
            try:
                await self._edit(message, content)
            except DrawingError as refusal:
                if refusal.code != "block_mismatch":
                    raise
                blocks = fallback.as_rich_text(content["blocks"])
                await self._edit(message, {**content, "blocks": blocks})

        self._api.pace("chat.update")
        await self._show(card, message.chat, send)

    async def _edit(self, message: Message, content: Json) -> None:
        with self._api.calling("chat.update"):
            await self._api.client.chat_update(channel=message.chat.id, ts=message.id, **content)

    async def _show(
        self, card: Card, chat: Chat, send: Callable[[Json], Awaitable[Result]]
    ) -> Result:
        for draw in (drawing.draw, fallback.draw_plainly):
            try:
                return await send(drawing.content(card, draw(card)))
            except DrawingError as refusal:
                log.error("Drawing a card more simply in %s. %s", chat, refusal)
        whole = fallback.whole_text(card)
        try:
            await self._attachments.send(chat, whole)
        except RefusedError:
            for part in fallback.as_messages(whole):
                await self._channels.post(chat, drawing.content(part))
        return await send(drawing.content(card, fallback.draw_outline(card, whole)))
