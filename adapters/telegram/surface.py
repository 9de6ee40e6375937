"""One Telegram bot, as the core sees it."""

from collections.abc import Sequence
from contextlib import suppress

from adapters.telegram import drawing, duplicates
from adapters.telegram.answering import Answerer
from adapters.telegram.api import Api
from adapters.telegram.errors import translated
from adapters.telegram.intake import Intake
from adapters.telegram.polling import Poller
from adapters.telegram.reading import button_data_of, place
from adapters.telegram.sending import Sender
from adapters.telegram.status import Status
from adapters.telegram.webhook import Webhook, webhook_secret, webhook_url
from gateway.model.cards import Attachment, Card
from gateway.model.chats import Chat, Message
from gateway.model.settings import Bot, Server
from gateway.ports.desk import Desk
from gateway.ports.failures import RefusedError
from gateway.ports.replicas import Replicas
from gateway.ports.surface import (
    STOPPED,
    Acknowledgement,
    Health,
    Inbound,
    Post,
    SentFile,
    Surface,
    Upload,
)


class TelegramSurface(Surface):
    turns_pages = True

    def __init__(self, bot: Bot, server: Server, desk: Desk) -> None:
        self._api = Api(bot)
        self._sender = Sender(self._api)
        self._status = Status(bot.name)
        answerer = Answerer(bot.name, self._api, self._sender)
        self._intake = intake = Intake(bot.name, self._api, answerer, desk)
        url = webhook_url(bot, server)
        self._listener: Poller | Webhook
        if bot.mode == "webhook":
            self._listener = Webhook(self._api, intake, self._status, url, webhook_secret(bot))
        else:
            self._listener = Poller(self._api, intake, self._status, url)

    async def run(self, replicas: Replicas) -> None:
        async with self._api.request:  # closes the connections at the end
            try:
                if isinstance(self._listener, Poller):  # Telegram allows only one
                    await replicas.elect(self._listener.run, self._listener.stand_by)
                else:
                    await self._listener.run()
            finally:
                self._status.health = STOPPED

    def health(self) -> Health:
        return self._status.health

    async def own_id(self) -> str:
        return self._api.token.partition(":")[0]

    async def receive(self, inbound: Inbound) -> Acknowledgement:
        if isinstance(self._listener, Webhook):
            return await self._listener.receive(inbound)
        return Acknowledgement(404, "This bot polls, and has no webhook.")

    async def take_pieces(self, contents: Sequence[str]) -> None:
        await self._intake.take_pieces(contents)

    async def is_behind(self) -> bool:
        with translated():  # this counts the updates of a bot that polls, too
            return (await self._api.get_webhook_info()).pending_update_count > 0

    def fits(self, card: Card) -> bool:
        return drawing.fits(card)

    async def post(self, post: Post) -> Message:
        """A bot cannot read a chat, so an earlier attempt is looked for only once it closes."""
        sent = await self._sender.post(
            post.chat, post.card, silent=post.silent, under=post.under, wants_reply=post.wants_reply
        )
        return place(post.chat.bot, sent)

    async def update(self, message: Message, card: Card) -> None:
        await self._sender.edit(message, card)

    def places_before(self, messages: Sequence[Message]) -> Sequence[Message]:
        return duplicates.places_before(messages)

    async def read_button(self, message: Message, like: Card, note: str) -> str | None:
        quote = duplicates.quoting(message, drawing.draw(like))
        found = await self._sender.look_at(message.chat, quote, note) if quote else None
        if found is None or found.from_user != await self._api.identity():
            return None
        return button_data_of(found)

    async def attach(self, chat: Chat, attachment: Attachment) -> None:
        await self._sender.attach(chat, attachment)

    async def send_file(self, upload: Upload) -> SentFile:
        await self._sender.send_file(upload)
        return SentFile()

    async def find_file(self, upload: Upload, note: str) -> SentFile | None:
        latest = await self._sender.latest_place(upload.chat, note)
        for quote in duplicates.quoting_caption(latest, upload.key):
            found = await self._sender.look_at(upload.chat, quote, note)
            if found and found.caption and found.from_user == await self._api.identity():
                return SentFile()
        return None

    async def remove_notes(self, chat: Chat, note: str, after: str | None) -> None:
        latest = await self._sender.latest_place(chat, note)
        for quote in duplicates.quoting_note(latest, note, after):
            found = await self._sender.look_at(chat, quote, note)
            is_a_note = found and found.text == quote.quote  # and no card that quotes one
            if found and is_a_note and found.from_user == await self._api.identity():
                await self._sender.take_back(chat, found)

    async def leave(self, chat: Chat) -> None:
        # Telegram refuses this only to a bot that is not there.
        with suppress(RefusedError), translated():
            await self._api.leave_chat(chat.id)
