"""Plain messages to a chat."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from gateway.cards.fitting import split_message
from gateway.model.chats import Chat
from gateway.ports.failures import ChatMovedError, NotNowError, RefusedError
from gateway.ports.surface import Post, Surface
from gateway.services import admitting, copies
from gateway.services.core import Core
from gateway.text.visible import prose


class Notices:
    def __init__(self, core: Core, surfaces: Mapping[str, Surface]) -> None:
        self._core = core
        self._surfaces = surfaces

    async def notify(self, chat: Chat, text: str, delivery_id: str) -> None:
        surface = self._surfaces.get(chat.bot)
        if surface is None:
            raise RefusedError(f"The bot {chat.bot} is off, so it cannot write to {chat}.")
        chat = await self._core.store.read(lambda tx: tx.copies.following_moves(chat))
        await self._core.store.read(
            lambda tx: admitting.check_admitted(tx, self._core.config, chat)
        )
        for part, card in enumerate(split_message(prose(text), surface.fits)):
            await self._send(surface, Post(chat, card, f"{delivery_id}.{part}", silent=part > 0))

    async def _send(self, surface: Surface, post: Post) -> None:
        """Flood limits are waited out here: starting over would repeat the earlier parts."""
        while True:
            try:
                await surface.post(post)
            except NotNowError as wait:
                await asyncio.sleep(wait.seconds)
            except ChatMovedError as moved:
                await copies.follow_move(self._core, post.chat, moved.new_id)
                post = replace(post, chat=replace(post.chat, id=moved.new_id))
            else:
                return
