"""One Slack bot, as the core sees it."""

import asyncio
import logging
from decimal import Decimal

from adapters.backoff import Backoff
from adapters.slack import drawing
from adapters.slack.api import SlackApi
from adapters.slack.attachments import Attachments
from adapters.slack.background import Background
from adapters.slack.bolt_app import build_app
from adapters.slack.channels import Channels
from adapters.slack.listeners import Listeners
from adapters.slack.missed_replies import MissedReplies
from adapters.slack.posting import Poster
from adapters.slack.responder import Responder
from adapters.slack.signed_http import receive_signed
from adapters.slack.socket_mode import SocketMode
from gateway.model.cards import Attachment, Card
from gateway.model.chats import Chat, Message
from gateway.model.settings import Bot
from gateway.ports.desk import Desk
from gateway.ports.failures import DeliveryError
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

log = logging.getLogger(__name__)

CHECK_SECONDS = 600


class SlackSurface(Surface):
    flat_threads = True
    has_dialogs = True
    turns_pages = True

    def __init__(self, bot: Bot, desk: Desk) -> None:
        self._bot = bot
        self._api = SlackApi(bot)
        self._background = Background(bot.name)
        self._app = build_app(bot.name)
        self._why_unidentified = "Connecting to Slack."
        self._has_stopped = False

        self._channels = channels = Channels(self._api, desk)
        responder = Responder(self._api, channels, self._background)
        listeners = Listeners(bot.name, self._api, desk, responder)
        listeners.register(self._app)
        self._missed_replies = MissedReplies(bot.name, self._api, desk, listeners.handle_reply)
        listeners.on_missed_reply = self._missed_replies.request
        self._attachments = Attachments(self._api, channels)
        self._poster = Poster(self._api, channels, self._attachments, self._missed_replies)
        self._socket: SocketMode | None = None
        if bot.mode == "socket":
            app_token = bot.credentials["appToken"]
            self._socket = SocketMode(
                self._api, app_token, self._app, self._background, self._missed_replies.request
            )

    async def run(self, replicas: Replicas) -> None:
        self._has_stopped = False
        async with self._api.keeping_connections():
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._keep_checking())
                    tasks.create_task(self._missed_replies.run())
                    tasks.create_task(replicas.on_departure(self._missed_replies.request))
                    if self._socket:
                        tasks.create_task(self._socket.run(lambda: replicas.count))
            finally:
                self._has_stopped = True
                await self._background.cancel()

    def health(self) -> Health:
        if self._has_stopped:
            return STOPPED
        if self._api.problem:
            return Health(False, self._api.problem)
        if self._api.identity is None:
            return Health(False, self._why_unidentified)
        if self._socket and self._socket.problem:
            return Health(False, self._socket.problem)
        how = "Socket Mode" if self._socket else "HTTP"
        return Health(True, f"Connected to {self._api.identity.workspace} by {how}.")

    async def own_id(self) -> str:
        async with self._api.keeping_connections():
            return (await self._api.identify()).user

    async def receive(self, inbound: Inbound) -> Acknowledgement:
        if self._socket:
            return Acknowledgement(404, "This bot uses Socket Mode. For HTTP, set mode: http.")
        return await receive_signed(self._app, self._bot.credentials["signingSecret"], inbound)

    def fits(self, card: Card) -> bool:
        return drawing.fits(card)

    async def post(self, post: Post) -> Message:
        if self._socket:
            await self._socket.require_good_token()
        return await self._poster.post(post)

    async def update(self, message: Message, card: Card) -> None:
        await self._poster.update(message, card)

    def time_of(self, message: Message) -> Decimal:
        return Decimal(message.id)  # its `ts`

    async def attach(self, chat: Chat, attachment: Attachment) -> str | None:
        """Returns a link for the card, because Slack may show the file itself late."""
        if self._socket:
            await self._socket.require_good_token()
        return await self._attachments.send(chat, attachment)

    async def send_file(self, upload: Upload) -> SentFile:
        if self._socket:
            await self._socket.require_good_token()
        return await self._attachments.send_file(upload)

    async def find_file(self, upload: Upload, note: str) -> SentFile | None:
        if self._socket:
            await self._socket.require_good_token()
        return await self._attachments.find_file(upload)

    async def leave(self, chat: Chat) -> None:
        await self._channels.leave(chat)

    async def _keep_checking(self) -> None:
        backoff = Backoff()
        while True:
            try:
                await self._api.identify()
            except DeliveryError as error:
                if self._why_unidentified != str(error):
                    log.warning("Bot %s is not ready. %s", self._bot.name, error)
                self._why_unidentified = str(error)
                await backoff.wait(error)
                continue
            backoff.reset()
            if not self._socket:
                # Over HTTP there is no reconnect to tell us that Slack could not reach us.
                self._missed_replies.request()
            await asyncio.sleep(CHECK_SECONDS)
