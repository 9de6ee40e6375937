"""Telling a person at once what came of their press, reply or command.

The effect is already stored, and the card will show it. So an answer is tried once, briefly.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import telegram

from adapters.telegram.api import Api
from adapters.telegram.characters import as_shown
from adapters.telegram.errors import translated
from adapters.telegram.reading import place
from adapters.telegram.sending import Sender
from gateway.model.cards import Card
from gateway.model.chats import Chat, Message
from gateway.ports.desk import Reaction
from gateway.ports.failures import DeliveryError

log = logging.getLogger(__name__)

PATIENCE = 3  # seconds; later updates are waiting
NO_DIRECT_MESSAGE = Reaction(
    "I could not send you the link in a direct message. "
    "Open a chat with me and press Start, then press this button again.",
    refused=True,
)
PAGE_NOT_SHOWN = Reaction("I could not change the list just now. Press the button again.")


class Answerer:
    def __init__(self, bot_name: str, api: Api, sender: Sender) -> None:
        self._bot_name = bot_name
        self._api = api
        self._sender = sender

    async def press(self, query: telegram.CallbackQuery, reaction: Reaction) -> None:
        """Even an empty answer is needed, to stop the button spinning. It is never paced."""
        if reaction.for_presser and not await self._confide(query.from_user, reaction.for_presser):
            reaction = NO_DIRECT_MESSAGE
        if reaction.page and not await self._turn_page(query, reaction.page):
            reaction = reaction if reaction.notice else PAGE_NOT_SHOWN
        notice = as_shown(reaction.notice)[: telegram.CallbackQuery.MAX_ANSWER_TEXT_LENGTH]
        async with _best_effort("a press"):
            with translated():
                await self._api.answer_callback_query(query.id, notice, show_alert=reaction.refused)

    async def message(
        self, pieces: Sequence[Message], user: str | None, reaction: Reaction
    ) -> None:
        message = pieces[0]
        if reaction.erase:
            for piece in pieces:
                async with _best_effort("a reply by deleting it"):
                    await self._sender.delete(piece)
        if not reaction.notice:
            return
        notice = Card.saying(reaction.notice)
        # A reply quotes its message, which could not always be deleted.
        in_their_dm = message.chat.id == user and not reaction.erase
        async with _best_effort("a reply"):
            if not reaction.private or in_their_dm:
                await self._sender.reply(message, notice)
            elif user is not None:
                await self._sender.tell_privately(Chat(message.chat.bot, user), notice)

    async def command(self, message: Message, answer: Card) -> None:
        async with _best_effort("a command"):
            await self._sender.reply(message, answer)

    async def _turn_page(self, query: telegram.CallbackQuery, page: Card) -> bool:
        assert query.message
        async with _best_effort("a press with a page"):
            await self._sender.edit(place(self._bot_name, query.message), page)
            return True
        return False

    async def _confide(self, user: telegram.User, card: Card) -> bool:
        async with _best_effort("a press in private"):
            await self._sender.tell_privately(Chat(self._bot_name, str(user.id)), card)
            return True
        return False


@asynccontextmanager
async def _best_effort(what: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(PATIENCE):
            yield
    except DeliveryError as error:
        log.info("Could not answer %s. %s", what, error)
    except TimeoutError:
        log.info("Could not answer %s. Telegram was too slow.", what)
