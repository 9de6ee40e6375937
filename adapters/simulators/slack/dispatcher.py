"""Getting events and interactions to the app, with Slack's deadline and retries."""

import asyncio
import time
from dataclasses import dataclass

from adapters.simulators.holds import Hold
from adapters.simulators.slack.protocol import Json
from adapters.simulators.slack.signed_http import send_signed
from adapters.simulators.slack.sockets import Sockets
from adapters.simulators.slack.workspace import APP_ID, BOT_USER, TEAM_ID, Channel, Workspace


@dataclass(frozen=True)
class Delivery:
    kind: str  # `events_api`, `interactive` or `slash_commands`
    payload: Json
    ack: asyncio.Task[Json | None]  # what the app answered, or None if it never did


class Dispatcher:
    def __init__(self, workspace: Workspace, sockets: Sockets) -> None:
        self.request_url: str | None = None  # unset, the app is in Socket Mode
        self.ack_seconds = 3.0
        self.retry_delays: tuple[float, ...] = (0, 60, 300)
        self._workspace = workspace
        self._sockets = sockets
        self._under_way: set[asyncio.Task[Json | None]] = set()
        self._next_hold: Hold | None = None

    @property
    def idle(self) -> bool:
        return not self._under_way

    def send(self, kind: str, payload: Json, *, retry: int = 0) -> Delivery:
        hold, self._next_hold = self._next_hold, None
        ack = asyncio.create_task(self._deliver(kind, payload, retry, hold))
        self._under_way.add(ack)
        ack.add_done_callback(self._under_way.discard)
        return Delivery(kind, payload, ack)

    def hold_next(self) -> Hold:
        """Keep the next delivery back, so that later ones overtake it."""
        self._next_hold = Hold()
        return self._next_hold

    def repeat(self, delivery: Delivery) -> Delivery:
        return self.send(delivery.kind, delivery.payload, retry=1)

    def send_event(self, event: Json) -> Delivery:
        callback = {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event_id": self._workspace.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER, "is_bot": True}],
            "event": event,
        }
        return self.send("events_api", callback)

    def send_channel_event(self, channel: Channel, access: str, event: Json) -> Delivery | None:
        """The bot hears only of channels that it is in, and has the scope for."""
        if BOT_USER not in channel.members or channel.scope(access) not in self._workspace.scopes:
            return None
        return self.send_event({**event, "channel": channel.id, "channel_type": channel.type})

    async def close(self) -> None:
        for task in self._under_way:
            task.cancel()
        await asyncio.gather(*self._under_way, return_exceptions=True)

    async def _deliver(
        self, kind: str, payload: Json, retry: int, hold: Hold | None
    ) -> Json | None:
        if hold:
            await hold.keep()
        ack = await self._attempt(kind, payload, retry)
        if kind != "events_api":
            return ack
        for delay in self.retry_delays:
            # With no socket open, an event is lost for good.
            if ack is not None or not (self.request_url or self._sockets.connections):
                break
            await asyncio.sleep(delay)
            retry += 1
            ack = await self._attempt(kind, payload, retry)
        return ack

    async def _attempt(self, kind: str, payload: Json, retry: int) -> Json | None:
        secret = self._workspace.signing_secret
        try:
            async with asyncio.timeout(self.ack_seconds):
                if self.request_url:
                    return await send_signed(self.request_url, secret, kind, payload, retry)
                return await self._sockets.send(kind, payload, retry)
        except TimeoutError:
            return None
