"""Handing one update to the desk, whether it came by polling or by webhook."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import telegram

from adapters.telegram import pastes
from adapters.telegram.answering import Answerer
from adapters.telegram.api import Api, RawUpdate
from adapters.telegram.reading import Reader, place
from gateway.model.errors import UnavailableError
from gateway.ports.desk import Desk, DirectMessage, Reaction

log = logging.getLogger(__name__)
Result = TypeVar("Result")

RETRY_DELAYS = (0.1, 0.5)
NOT_RECORDED = Reaction(
    "Sayso failed to record that. Try again, or use the inbox.", refused=True, private=False
)


class Intake:
    def __init__(self, bot_name: str, api: Api, answerer: Answerer, desk: Desk) -> None:
        self._bot_name = bot_name
        self._api = api
        self._answerer = answerer
        self._desk = desk

    async def handle(self, raw: RawUpdate) -> None:
        """Return once the update may be acknowledged.

        Only an outage raises: `UnavailableError`, or `DeliveryError` before the bot knows
        who it is. An update that fails in any other way is logged and given up, as it would
        otherwise hold up all later ones.
        """
        reader = Reader(self._bot_name, await self._api.identity())
        with self._giving_up(raw["update_id"]):
            await self._route(reader, raw)

    async def take_pieces(self, contents: Sequence[str]) -> None:
        reader = Reader(self._bot_name, await self._api.identity())
        updates = [telegram.Update.de_json(json.loads(content), self._api) for content in contents]
        for text in pastes.texts_in(updates):
            # The last is the one that may not have been confirmed, and so may come again.
            update_id = text[-1].update_id
            with self._giving_up(update_id):
                await self._handle_text(reader, update_id, pastes.messages_of(text))

    @contextmanager
    def _giving_up(self, update_id: int) -> Iterator[None]:
        try:
            yield
        except UnavailableError:
            raise
        except Exception:
            log.exception("Bot %s gave up on update %s.", self._bot_name, update_id)

    async def _route(self, reader: Reader, raw: RawUpdate) -> None:
        update = telegram.Update.de_json(raw, self._api)
        if addition := reader.addition(update):
            await _retrying(partial(self._desk.bot_added, addition))
        if chat := reader.opened_chat(update):
            await _retrying(partial(self._desk.chat_opened, chat))
        if update.callback_query:
            await self._handle_press(reader, update.update_id, update.callback_query)
        elif update.message:
            await self._handle_message(reader, raw, update.message)

    async def _handle_press(
        self, reader: Reader, update_id: int, query: telegram.CallbackQuery
    ) -> None:
        answer = partial(self._answerer.press, query)
        if press := reader.press(update_id, query):
            await _react(partial(self._desk.press, press), answer)
        else:
            await answer(Reaction())

    async def _handle_message(
        self, reader: Reader, raw: RawUpdate, message: telegram.Message
    ) -> None:
        if move := reader.move(message):
            await _retrying(partial(self._desk.chat_moved, *move))
            return
        piece = reader.piece(raw, message)
        if piece is None or not await _retrying(partial(self._desk.hold, piece)):
            await self._handle_text(reader, raw["update_id"], [message])

    async def _handle_text(
        self, reader: Reader, update_id: int, pieces: Sequence[telegram.Message]
    ) -> None:
        places = [place(self._bot_name, piece) for piece in pieces]
        # What only looks like a command, such as "/tmp is full", may well be a reply.
        command = reader.command(pieces[0]) if len(pieces) == 1 else None
        if command and (card := await _retrying(partial(self._desk.command, command))):
            await self._answerer.command(places[0], card)
        elif reply := reader.reply(update_id, pieces):
            answer = partial(self._answerer.message, places, reply.user)
            await _react(partial(self._desk.reply, reply), answer)
        elif direct := reader.direct_message(update_id, pieces):
            answer = partial(self._answerer.message, places, direct.user)
            await _react(partial(self._hand_in, direct), answer)

    async def _hand_in(self, message: DirectMessage) -> Reaction:
        return await self._desk.direct_message(message) or Reaction()


async def _react(
    store: Callable[[], Awaitable[Reaction]], answer: Callable[[Reaction], Awaitable[None]]
) -> None:
    """Store what a person did, and tell them how it went, also if it is given up."""
    try:
        reaction = await _retrying(store)
    except UnavailableError:
        raise  # the update will come again, and a press can be answered only once
    except Exception:
        await answer(NOT_RECORDED)
        raise
    await answer(reaction)


async def _retrying(call: Callable[[], Awaitable[Result]]) -> Result:
    for delay in RETRY_DELAYS:
        try:
            return await call()
        except UnavailableError:
            raise
        except Exception:
            await asyncio.sleep(delay)
    return await call()
