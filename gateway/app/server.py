"""Serving a web application with uvicorn, with limits on what each connection may send."""

import asyncio
import errno
import resource
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from http import HTTPStatus

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from gateway.core.http.replies import CLOSES_IF_STALLED, ErrorBody, ErrorFields
from gateway.model.attachments import MEBIBYTE
from gateway.model.errors import StartupError
from gateway.model.settings import Server

_BACKLOG = 4096
_OPEN_FILES = 65_536
_DRAIN_SECONDS = 5

MOST_HEAD_BYTES = 64 * 1024
HEAD_SECONDS = 30
# Longer than a route waits for each mebibyte of a body, so that it gets to say why it gave up.
BODY_SECONDS = 35
# Many clients read no refusal until they have sent everything, so we read and drop this much.
MOST_DISCARDED_BYTES = 64 * 1024 * 1024
_MOST_PIPELINED = 100
STALL_SECONDS = 30  # for an event stream whose reader takes nothing. It can resume


def listen(server: Server) -> socket.socket:
    _allow_many_connections()
    family = socket.AF_INET6 if ":" in server.host else socket.AF_INET
    try:
        listener = socket.create_server((server.host, server.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        where = f"{server.host}:{server.port}"
        if error.errno == errno.EADDRINUSE:
            message = f"{where} is in use. Stop what listens there, or change server.port."
        else:
            message = f"Cannot listen on {where}: {error.strerror}. Check server.host and port."
        raise StartupError(message) from None
    # Connections inherit this. Without it, asyncio's own loop delays each reply's body by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(app: FastAPI, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=_LimitedConnection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # a sign-in link's path is a secret
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = _Uvicorn(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


def _allow_many_connections() -> None:
    """Each wait holds a socket, and a process often starts with a limit of 1,024 files."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
    if 0 <= allowed < wanted:
        with suppress(OSError, ValueError):  # macOS has a lower limit that it does not report
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the `serve` command handles them, to stop every part in order


class _LimitedConnection(HttpToolsProtocol):
    """Limits what a connection sends before any route sees it, or after one has answered.

    uvicorn would keep endless headers in memory, and wait for slow ones for ever.
    """

    _timer: asyncio.TimerHandle | None = None
    _stall: asyncio.TimerHandle | None = None
    _in_message = False
    _in_body = False
    _refused = False
    _head_bytes = 0  # since the last byte of a body, so that trailers count too
    _message_bytes = 0
    _body_started_at = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(HEAD_SECONDS, self._run_out_of_time)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        self._end_stall()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        super().pause_writing()
        if self.cycle and self.cycle.scope.get(CLOSES_IF_STALLED):
            self._stall = self.loop.call_later(STALL_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        self._end_stall()
        super().resume_writing()

    def _end_stall(self) -> None:
        if self._stall is not None:
            self._stall.cancel()
            self._stall = None

    def data_received(self, data: bytes) -> None:
        self._message_bytes += len(data)
        if self._message_bytes > MOST_DISCARDED_BYTES:
            self.transport.close()
            return
        while data and not self._refused and not self.transport.is_closing():
            data = self._parse_some(data)
        self._start_timer()

    def on_message_begin(self) -> None:
        self._in_message = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._in_body, self._head_bytes = True, 0
        self._body_started_at = self.loop.time()
        self._stop_timer()
        if len(self.pipeline) >= _MOST_PIPELINED:
            self.transport.close()
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_message = self._in_body = False
        self._head_bytes = self._message_bytes = 0
        self._stop_timer()
        super().on_message_complete()

    def _parse_some(self, data: bytes) -> bytes:
        """Give the parser no more than it may keep, and return the rest."""
        room = MOST_HEAD_BYTES - self._head_bytes
        if not room:
            message = f"The URL and headers are over the limit of {MOST_HEAD_BYTES:,} bytes."
            self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "too_large", message)
            return b""
        self._head_bytes += min(room, len(data))
        super().data_received(data[:room])
        return data[room:]

    def _start_timer(self) -> None:
        if self._timer is not None:
            return
        if self._in_message:
            seconds = BODY_SECONDS if self._in_body else HEAD_SECONDS
            self._timer = self.loop.call_later(seconds, self._run_out_of_time)
        elif not self._is_answering():  # any byte stops uvicorn's own timer for idle connections
            self._timer = self.loop.call_later(self.timeout_keep_alive, self._run_out_of_time)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _run_out_of_time(self) -> None:
        deadline = self._body_started_at + BODY_SECONDS * (1 + self._message_bytes // MEBIBYTE)
        if self._in_body and self.loop.time() < deadline:
            self._timer = self.loop.call_at(deadline, self._run_out_of_time)
            return
        if self._in_message and not self._refused:
            message = f"The headers did not arrive within {HEAD_SECONDS} s."
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, "timeout", message)
        self.transport.close()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _refuse(self, status: HTTPStatus, code: str, message: str) -> None:
        self._refused = True
        if self._in_body or self._is_answering():  # only the route may answer this one
            self.transport.close()
            return
        error = ErrorFields(type="invalid_request_error", code=code, message=message)
        body = ErrorBody(error=error).model_dump_json()
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
        )
        self.transport.write(f"{head}{body}".encode())
        self.transport.write_eof()
