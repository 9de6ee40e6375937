"""Updates over Socket Mode, through every disconnection."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress

from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from adapters.backoff import Backoff
from adapters.slack.api import SlackApi
from adapters.slack.background import Background
from adapters.slack.connection import ABOUT_OTHER_SOCKETS, Connection
from adapters.slack.errors import OPEN_SOCKET, TokenError
from gateway.ports.failures import DeliveryError

log = logging.getLogger(__name__)

STEADY_SECONDS = 30  # a connection that lasted this long earns a quick reconnect
# Slack counts an app's sockets only for a new one. While it counts too many, we open one again.
FIRST_RECOUNT_SECONDS = 5
LONGEST_RECOUNT_SECONDS = 600


class SocketMode:
    def __init__(
        self,
        api: SlackApi,
        app_token: str,
        app: AsyncApp,
        background: Background,
        on_connected: Callable[[], None],
    ) -> None:
        self.problem: str | None = "Connecting to Slack."  # None while it gets every press
        self._api = api
        self._app_token = app_token
        self._app = app
        self._background = background
        self._on_connected = on_connected
        self._token_tried = asyncio.Event()
        self._token_problem: str | None = None
        self._connection: Connection | None = None
        self._recount_seconds: float | None = None  # set while Slack counts too many sockets

    async def require_good_token(self) -> None:
        """With a bad app token a card could be posted, but none of its buttons would work."""
        await self._token_tried.wait()
        if self._token_problem:
            raise TokenError(self._token_problem)

    async def run(self, own_sockets: Callable[[], int]) -> None:
        backoff = Backoff()
        try:
            while True:
                began = time.monotonic()
                try:
                    await self._listen(own_sockets)
                except DeliveryError as error:
                    self._report(str(error))
                    await backoff.wait(error)
                    continue
                if time.monotonic() - began > STEADY_SECONDS:
                    backoff.reset()
                await backoff.wait()
        finally:
            if self._connection:
                await self._connection.close()  # type: ignore[no-untyped-call]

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

    async def _listen(self, own_sockets: Callable[[], int]) -> None:
        """The old socket takes presses until the new one is open, as Slack sends each only once."""
        old, self._connection = self._connection, None
        try:
            self._connection = new = await self._open(own_sockets, replacing=old is not None)
        finally:
            if old:  # even if that failed: Slack may have had no room for both
                await old.finish()
        await new.ended(self._recount_seconds)
        if not await new.is_connected():
            self.problem, self._connection = "Reconnecting to Slack.", None
            await new.close()  # type: ignore[no-untyped-call]

    async def _open(self, own_sockets: Callable[[], int], *, replacing: bool) -> Connection:
        connection = Connection(self._api, self._app_token, await self._new_url())
        connection.socket_mode_request_listeners.append(self._on_envelope)
        try:
            counted = await connection.open()
        except BaseException:
            await connection.close()  # type: ignore[no-untyped-call]
            raise
        self._compare(counted - 1 if replacing else counted, own_sockets())
        self._on_connected()
        return connection

    def _compare(self, counted: int, ours: int) -> None:
        if counted <= ours:
            self.problem = self._recount_seconds = None
            return
        self._report(
            f"Slack counts {counted} sockets for this app, and this gateway has {ours}. "
            f"{ABOUT_OTHER_SOCKETS}"
        )
        wait = 2 * self._recount_seconds if self._recount_seconds else FIRST_RECOUNT_SECONDS
        # Replicas that recounted at the same moment would each see the other's second socket.
        self._recount_seconds = min(wait, LONGEST_RECOUNT_SECONDS) * random.uniform(0.75, 1)

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("Socket Mode has a problem. %s", problem)
        self.problem = problem

    async def _on_envelope(
        self, connection: AsyncBaseSocketModeClient, envelope: SocketModeRequest
    ) -> None:
        assert isinstance(connection, Connection)
        task = self._background.start(self._dispatch(connection, envelope))
        connection.unacknowledged.add(task)
        task.add_done_callback(connection.unacknowledged.discard)

    async def _dispatch(
        self, connection: AsyncBaseSocketModeClient, envelope: SocketModeRequest
    ) -> None:
        began = time.time()
        response = await run_async_bolt_app(self._app, envelope)
        # The effect is stored, so it does no harm if Slack misses the ack and sends it again.
        with suppress(ConnectionError):
            await send_async_response(connection, envelope, response, began)
