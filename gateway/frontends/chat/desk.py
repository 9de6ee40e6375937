"""The `Desk` that adapters call. It finds who acted, and hands each update to its handler."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from gateway.core import deliveries
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.transaction import Transaction
from gateway.features.admission import service as admission
from gateway.features.secrets.service import refuse_stray_secret
from gateway.features.summaries.model import NextButton
from gateway.frontends.chat.commands import CommandHandler, is_barred
from gateway.frontends.chat.pastes import hold_piece
from gateway.frontends.chat.pending import ListButton, handle_list_press
from gateway.frontends.chat.presses import handle_press
from gateway.frontends.chat.replies import handle_reply, handle_submission
from gateway.frontends.chat.summaries import handle_next_press
from gateway.frontends.conversations.model import IncomingMessage
from gateway.frontends.conversations.service import send_to_conversation
from gateway.model.actors import PersonActor
from gateway.model.cards import Card
from gateway.model.chats import Chat
from gateway.ports.desk import (
    Addition,
    Command,
    DirectMessage,
    OpenThread,
    Piece,
    Press,
    Reaction,
    Reply,
    Submission,
)
from gateway.ports.failures import RefusedError
from gateway.ports.surface import Surface


class ChatDesk:
    def __init__(
        self,
        ctx: AppContext,
        surfaces: Mapping[str, Surface],
        in_flight: PostsInFlight,
        commands: Mapping[str, CommandHandler],
    ) -> None:
        self._ctx = ctx
        self._surfaces = surfaces
        self._in_flight = in_flight
        self._commands = commands

    async def press(self, press: Press) -> Reaction:
        chat = press.card.chat
        surface, actor = self._surfaces[chat.bot], self._actor(chat, press.user)
        if button := ListButton.parse(press.data):
            return await handle_list_press(self._ctx, surface, press, button, actor)
        if next_button := NextButton.parse(press.data):
            return await handle_next_press(self._ctx, next_button, actor)
        return await handle_press(self._ctx, surface, self._in_flight, press, actor)

    async def submit(self, submission: Submission) -> Reaction:
        chat = submission.card.chat
        surface, actor = self._surfaces[chat.bot], self._actor(chat, submission.user)
        return await handle_submission(self._ctx, surface, self._in_flight, submission, actor)

    async def reply(self, reply: Reply) -> Reaction:
        chat = reply.message.chat
        actor = None if reply.user is None else self._actor(chat, reply.user)
        surface = self._surfaces[chat.bot]
        return await handle_reply(self._ctx, surface, self._in_flight, reply, actor)

    async def direct_message(self, message: DirectMessage) -> Reaction | None:
        chat = message.message.chat
        surface, actor = self._surfaces[chat.bot], self._actor(chat, message.user)
        incoming = IncomingMessage(
            message.update_id, actor, message.message, message.text, direct=True
        )

        def receive(txn: Transaction) -> Reaction | None:
            return refuse_stray_secret(txn, message) or send_to_conversation(txn, incoming, surface)

        return await self._ctx.write(receive)

    async def hold(self, piece: Piece) -> bool:
        return await hold_piece(self._ctx, piece)

    async def command(self, command: Command) -> Card | None:
        handler = self._commands.get(command.name)
        if handler is None or await is_barred(self._ctx, command):
            return None
        return await handler(command, self._actor(command.chat, command.user))

    async def chat_moved(self, chat: Chat, new_id: str) -> None:
        await admission.follow_chat_move(self._ctx, chat, new_id)

    async def chat_opened(self, chat: Chat) -> None:
        await self._ctx.write(lambda txn: deliveries.chat_opened(txn, chat))

    async def bot_added(self, addition: Addition) -> None:
        adder = self._actor(addition.chat, addition.user) if addition.user else None
        await self._ctx.write(lambda txn: admission.bot_added(txn, addition, adder))

    @asynccontextmanager
    async def joining(self, chat: Chat) -> AsyncIterator[None]:
        whole_chat = Chat(chat.bot, chat.id)
        await self._ctx.write(lambda txn: admission.bot_joining(txn, whole_chat))
        try:
            yield
        except RefusedError:
            await self._ctx.write(lambda txn: admission.bot_could_not_join(txn, whole_chat))
            raise

    async def open_threads(self, bot: str) -> Sequence[OpenThread]:
        await self._in_flight.recorded(bot)
        open_cards = await self._ctx.read(lambda tables: tables.messages.open_for(bot))
        time_of = self._surfaces[bot].time_of
        oldest: dict[Chat, str] = {}
        for card in sorted((posted.message for posted in open_cards), key=time_of):
            oldest.setdefault(Chat(bot, card.chat.id, card.chat.thread or card.id), card.id)
        return [OpenThread(thread, after) for thread, after in oldest.items()]

    def _actor(self, chat: Chat, user: str) -> PersonActor:
        config = self._ctx.config
        platform = next(bot.platform for bot in config.bots if bot.name == chat.bot)
        return PersonActor(config.account_holder(platform, user), platform)
