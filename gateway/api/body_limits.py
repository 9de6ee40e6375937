"""The limits on a body's size and time, for every route, whatever code reads the body."""

import asyncio

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.api.replies import error_reply
from gateway.model.errors import InvalidInputError, SaysoError, TooLargeError

MOST_BYTES = 1024 * 1024
PATIENCE_SECONDS = 30


class BodyLimits:
    """Reading past a limit raises, so a route still checks its credential first."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        declared = int(headers.get(b"content-length", 0))
        if not declared and b"transfer-encoding" not in headers:
            return await self._app(scope, receive, send)
        call = _LimitedCall(declared, receive, send)
        try:
            await self._app(scope, call.receive, call.send)
        except Exception:
            if call.refusal is None:
                raise
        if call.refusal and not call.answered:
            reply = await error_reply(Request(scope), call.refusal)
            await reply(scope, receive, send)
        return None


class _LimitedCall:
    def __init__(self, declared: int, receive: Receive, send: Send) -> None:
        self.refusal: SaysoError | None = None
        self.answered = False
        self._receive = receive
        self._send = send
        self._declared = declared
        self._received = 0
        self._whole = False
        self._deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS

    async def receive(self) -> Message:
        if self._whole:  # the route now listens for a disconnect
            return await self._receive()
        try:
            return await self._next_piece()
        except SaysoError as refusal:
            if self.answered:
                return {"type": "http.disconnect"}
            self.refusal = refusal
            raise

    async def send(self, message: Message) -> None:
        """A route may word the refusal in its own way. Any other answer to it is dropped."""
        if self.refusal is None or self.answered or message.get("status") == self.refusal.status:
            self.answered = True
            await self._send(message)

    async def _next_piece(self) -> Message:
        _check_size(self._declared)
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await self._receive()
        except TimeoutError:
            late = f"The body did not arrive within {PATIENCE_SECONDS} s."
            raise InvalidInputError(late) from None
        self._received += len(message.get("body", b""))
        _check_size(self._received)
        self._whole = not message.get("more_body")
        return message


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise TooLargeError(f"The body is over the limit of {MOST_BYTES:,} bytes.")
