"""Slack's end of Socket Mode."""

import asyncio
import uuid
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from adapters.simulators.slack.protocol import Json
from adapters.simulators.slack.workspace import APP_ID

MOST_CONNECTIONS = 10


@dataclass(eq=False)
class _Connection:
    request: web.Request
    socket: web.WebSocketResponse
    awaited: dict[str, asyncio.Future[Json | None]] = field(default_factory=dict)  # by envelope


class Sockets:
    def __init__(self) -> None:
        self.dead = 0  # connections that Slack still counts, as it does for hours after `drop`
        self._tickets: set[str] = set()
        self._open: list[_Connection] = []

    @property
    def connections(self) -> int:
        return len(self._open)

    def issue_ticket(self) -> str:
        ticket = uuid.uuid4().hex
        self._tickets.add(ticket)
        return ticket

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(ticket)
        connection = _Connection(request, web.WebSocketResponse())
        await connection.socket.prepare(request)
        if self.connections + self.dead >= MOST_CONNECTIONS:
            await connection.socket.send_json(
                {"type": "disconnect", "reason": "too_many_websockets"}
            )
            await connection.socket.close()
            return connection.socket
        self._open.append(connection)
        try:
            await self._converse(connection)
        except ConnectionError:
            pass  # The app went away, which ends the connection like any other close.
        finally:
            self._open.remove(connection)
            for ack in connection.awaited.values():
                if not ack.done():
                    ack.set_result(None)
        return connection.socket

    async def _converse(self, connection: _Connection) -> None:
        counted = self.connections + self.dead
        hello = {"num_connections": counted, "connection_info": {"app_id": APP_ID}}
        await connection.socket.send_json({"type": "hello", **hello})
        async for frame in connection.socket:
            if frame.type is WSMsgType.TEXT:
                answer = frame.json()
                ack = connection.awaited.get(answer.get("envelope_id"))
                if ack and not ack.done():
                    ack.set_result(answer.get("payload") or {})

    async def send(self, kind: str, payload: Json, retry: int) -> Json | None:
        """Send to one connection, and return the ack's payload, or None if the connection ends."""
        # Slack picks any connection. Here a dead one gets each first try.
        if not self._open or (self.dead and not retry):
            return None
        connection = self._open[-1]
        envelope_id = str(uuid.uuid4())
        envelope = {"envelope_id": envelope_id, "type": kind, "payload": payload}
        ack: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        connection.awaited[envelope_id] = ack
        try:
            await connection.socket.send_json({**envelope, "retry_attempt": retry})
            return await ack
        except ConnectionError:
            return None
        finally:
            del connection.awaited[envelope_id]

    async def disconnect(self, reason: str = "refresh_requested") -> None:
        """Ask the app to connect anew, as Slack does every few hours."""
        for connection in list(self._open):
            await connection.socket.send_json({"type": "disconnect", "reason": reason})

    def cut(self) -> None:
        """End every connection with no goodbye, as a failing network does."""
        for connection in self._open:
            if connection.request.transport:
                connection.request.transport.abort()

    def drop(self) -> None:
        """Like `cut`, but Slack does not notice, as when a router forgets the connections."""
        self.dead += self.connections
        self.cut()
