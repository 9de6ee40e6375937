"""One Socket Mode connection, from Slack's greeting to its close."""

import asyncio
import json
from contextlib import suppress

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from adapters.slack.api import TIMEOUT_SECONDS, SlackApi
from adapters.slack.drawing import Json
from adapters.slack.logs import socket_log
from gateway.ports.failures import DeliveryError

PING_SECONDS = 10
WATCH_SECONDS = 0.5
ACK_SECONDS = 3  # Slack waits no longer for one

ABOUT_OTHER_SOCKETS = (
    "Presses that go to the others are lost. They are dead sockets, which Slack keeps for hours "
    "after a network drop, or they belong to another program. Stop any other program that uses "
    "this app. To be rid of dead sockets, revoke the app-level token and set appToken to a new "
    "one. On a network that often drops connections, use mode: http."
)


class Connection(SocketModeClient):
    """The SDK's client without its reconnecting, which retries a bad token or used URL for ever."""

    def __init__(self, api: SlackApi, app_token: str, url: str) -> None:
        super().__init__(app_token, socket_log, api.client, ping_interval=PING_SECONDS)
        self.proxy = api.client.proxy
        self.wss_uri = url
        self.unacknowledged: set[asyncio.Task[None]] = set()
        self._api = api
        self._first_frame: Json = {}
        self._greeted = asyncio.Event()
        self._dismissed = asyncio.Event()

    async def open(self) -> int:
        """Returns how many sockets Slack counts for the app, this one included."""
        await self.aiohttp_client_session.close()  # the SDK's own cannot use a SOCKS proxy
        self.aiohttp_client_session = aiohttp.ClientSession(connector=self._api.new_connector())
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self.connect()  # type: ignore[no-untyped-call]
                await self._until(self._greeted)
        except TimeoutError:
            raise DeliveryError("Slack's WebSocket cannot be reached from here.") from None
        frame = self._first_frame
        if frame.get("reason") == "too_many_websockets":
            raise DeliveryError(f"Slack allows this app no more sockets. {ABOUT_OTHER_SOCKETS}")
        if frame.get("type") != "hello":
            raise DeliveryError(
                "Slack closed the socket. Check that Socket Mode is on for the app."
            )
        return int(frame.get("num_connections", 1))

    async def ended(self, most_seconds: float | None) -> None:
        """Wait until it is cut, or Slack asks for another, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(most_seconds):
                await self._until(self._dismissed)

    async def finish(self) -> None:
        """An update can be acknowledged only on the socket that brought it."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(ACK_SECONDS):
                    while self.unacknowledged:
                        await asyncio.wait(self.unacknowledged)
        finally:
            await self.close()  # type: ignore[no-untyped-call]

    async def enqueue_message(self, message: str) -> None:
        if not self._greeted.is_set():
            self._first_frame = json.loads(message)
            self._greeted.set()
        await super().enqueue_message(message)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self._dismissed.set()

    async def _until(self, event: asyncio.Event) -> None:
        """The wait also ends if the connection is cut, for which the SDK has no callback."""
        while await self.is_connected() and not event.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(WATCH_SECONDS):
                    await event.wait()
