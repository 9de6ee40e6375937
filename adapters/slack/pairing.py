"""Listening for the one-time code that names a bot's owner."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.slack import drawing
from adapters.slack.api import TIMEOUT_SECONDS, SlackApi
from adapters.slack.background import Background
from adapters.slack.bolt_app import build_app
from adapters.slack.incoming import read_heard
from adapters.slack.socket_mode import SocketMode
from gateway.model.cards import Card
from gateway.model.settings import Bot
from gateway.ports.failures import DeliveryError
from gateway.ports.setup import Heard


@asynccontextmanager
async def listening(bot: Bot) -> AsyncIterator["SlackPairing"]:
    if bot.mode != "socket":
        raise DeliveryError(
            "Pairing needs Socket Mode. Over HTTP, start the gateway with this bot's token and "
            "signing secret, and type `/sayso id` in Slack to see the owner's id."
        )
    api, app, background = SlackApi(bot), build_app(bot.name), Background(bot.name)
    pairing, connected = SlackPairing(api), asyncio.Event()
    app.event("message")(pairing.on_message)
    socket = SocketMode(api, bot.credentials["appToken"], app, background, connected.set)
    async with api.keeping_connections():
        running = asyncio.create_task(socket.run(own_sockets=lambda: 1))
        try:
            await _until_connected(socket, connected)
            yield pairing
        finally:
            running.cancel()
            await asyncio.wait([running])
            await background.cancel()


async def _until_connected(socket: SocketMode, connected: asyncio.Event) -> None:
    """A message that is sent while no socket is open may be lost."""
    await socket.require_good_token()
    try:
        await asyncio.wait_for(connected.wait(), TIMEOUT_SECONDS)
    except TimeoutError:
        raise DeliveryError(
            f"Socket Mode did not connect ({socket.problem}) Check that it is on for the app."
        ) from None


class SlackPairing:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._heard: asyncio.Queue[Heard] = asyncio.Queue()

    def invitation(self, code: str) -> str:
        return f"In Slack, open the app under Apps, and send it this in its Messages tab: {code}"

    async def on_message(self, event: drawing.Json) -> None:
        self._heard.put_nowait(read_heard(event))

    async def hear(self) -> Heard:
        return await self._heard.get()

    async def tell(self, user: str, text: str) -> None:
        content = drawing.content(Card.saying(text))
        with self._api.calling("chat.postMessage"):  # it takes a user's id for their DM
            await self._api.client.chat_postMessage(channel=user, **content)
