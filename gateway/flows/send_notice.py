"""Sending a plain message to a chat, in as many parts as it needs."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from gateway.core.cards.fitting import split_message
from gateway.core.context import AppContext
from gateway.features.admission.service import check_admitted, follow_chat_move
from gateway.infra.text.escaping import prose
from gateway.model.chats import Chat
from gateway.ports.failures import ChatMovedError, NotNowError, RefusedError
from gateway.ports.surface import Post, Surface


async def send_notice(
    ctx: AppContext, surfaces: Mapping[str, Surface], chat: Chat, text: str, delivery_id: str
) -> None:
    surface = surfaces.get(chat.bot)
    if surface is None:
        raise RefusedError(f"The bot {chat.bot} is off, so it cannot write to {chat}.")
    chat = await ctx.read(lambda tables: tables.deliveries.following_moves(chat))
    await ctx.read(lambda tables: check_admitted(tables, ctx.config, chat))
    for part, card in enumerate(split_message(prose(text), surface.fits)):
        await _post(ctx, surface, Post(chat, card, f"{delivery_id}.{part}", silent=part > 0))


async def _post(ctx: AppContext, surface: Surface, post: Post) -> None:
    """Flood limits are waited out here: starting over would repeat the earlier parts."""
    while True:
        try:
            await surface.post(post)
        except NotNowError as wait:
            await asyncio.sleep(wait.seconds)
        except ChatMovedError as moved:
            await follow_chat_move(ctx, post.chat, moved.new_id)
            post = replace(post, chat=replace(post.chat, id=moved.new_id))
        else:
            return
