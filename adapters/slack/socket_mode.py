"""Updates over Socket Mode, through every disconnection."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from adapters.backoff import Backoff
from adapters.slack.api import TIMEOUT_SECONDS, SlackApi
from adapters.slack.background import Background
from adapters.slack.drawing import Json
from adapters.slack.errors import OPEN_SOCKET, TokenError
from adapters.slack.logs import socket_log
from gateway.ports.failures import DeliveryError

log = logging.getLogger(__name__)

PING_SECONDS = 10
WATCH_SECONDS = 0.5
STEADY_SECONDS = 30  # a connection that lasted this long earns a quick reconnect


class _OneConnection(SocketModeClient):
    """The SDK's client without its reconnecting, which retries a bad token or used URL for ever."""

    def __init__(self, api: SlackApi, app_token: str, url: str) -> None:
        super().__init__(app_token, socket_log, api.client, ping_interval=PING_SECONDS)
        self.proxy = api.client.proxy
        self.wss_uri = url
        self._dismissed = asyncio.Event()

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self._dismissed.set()

    async def ended(self) -> None:
        # The SDK has no callback for a connection that was cut.
        while await self.is_connected() and not self._dismissed.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(WATCH_SECONDS):
                    await self._dismissed.wait()


class SocketMode:
    def __init__(
        self,
        api: SlackApi,
        app_token: str,
        app: AsyncApp,
        background: Background,
        on_connected: Callable[[], None],
    ) -> None:
        self.problem: str | None = "Connecting to Slack."  # None while connected
        self._api = api
        self._app_token = app_token
        self._app = app
        self._background = background
        self._on_connected = on_connected
        self._token_tried = asyncio.Event()
        self._token_problem: str | None = None

    async def require_good_token(self) -> None:
        """With a bad app token a card could be posted, but none of its buttons would work."""
        await self._token_tried.wait()
        if self._token_problem:
            raise TokenError(self._token_problem)

    async def run(self, own_sockets: Callable[[], int] = lambda: 1) -> None:
        backoff = Backoff()
        while True:
            began = time.monotonic()
            try:
                await self._listen(await self._new_url(), own_sockets)
            except DeliveryError as error:
                if self.problem != str(error):
                    log.warning("Socket Mode is not connected. %s", error)
                self.problem = str(error)
                await backoff.wait(error)
                continue
            if time.monotonic() - began > STEADY_SECONDS:
                backoff.reset()
            await backoff.wait()

    async def _new_url(self) -> str:
        try:
            with self._api.calling(OPEN_SOCKET):
                opened = await self._api.client.apps_connections_open(app_token=self._app_token)
        except TokenError as error:
            self._token_problem = str(error)
            raise
        finally:
            self._token_tried.set()
        self._token_problem = None
        return str(opened["url"])

    async def _listen(self, url: str, own_sockets: Callable[[], int]) -> None:
        connection = _OneConnection(self._api, self._app_token, url)
        connection.message_listeners.append(partial(self._on_frame, own_sockets))
        connection.socket_mode_request_listeners.append(self._on_envelope)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await connection.connect()  # type: ignore[no-untyped-call]
            await connection.ended()
        except TimeoutError:
            raise DeliveryError("Slack's WebSocket cannot be reached from here.") from None
        finally:
            self.problem = self.problem or "Reconnecting to Slack."
            await connection.close()  # type: ignore[no-untyped-call]

    async def _on_frame(
        self,
        own_sockets: Callable[[], int],
        connection: AsyncBaseSocketModeClient,
        frame: Json,
        raw: str | None,
    ) -> None:
        if frame.get("type") != "hello":
            return
        self.problem = None
        self._on_connected()
        if frame.get("num_connections", 1) > own_sockets():
            log.warning(
                "This Slack app has %s sockets open, and each press goes to only one. Unless the "
                "others are replicas of this gateway, give each deployment an app of its own.",
                frame["num_connections"],
            )

    async def _on_envelope(
        self, connection: AsyncBaseSocketModeClient, envelope: SocketModeRequest
    ) -> None:
        self._background.start(self._dispatch(connection, envelope))

    async def _dispatch(
        self, connection: AsyncBaseSocketModeClient, envelope: SocketModeRequest
    ) -> None:
        began = time.time()
        response = await run_async_bolt_app(self._app, envelope)
        # The effect is stored, so it does no harm if Slack misses the ack and sends it again.
        with suppress(ConnectionError):
            await send_async_response(connection, envelope, response, began)
