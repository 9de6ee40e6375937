"""Serving the web application with uvicorn, under our own start and stop."""

import asyncio
import errno
import resource
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
from fastapi import FastAPI

from gateway.app.connections import LimitedConnection
from gateway.model.errors import StartupError
from gateway.model.settings import Server

_BACKLOG = 4096
_OPEN_FILES = 65_536
_DRAIN_SECONDS = 5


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


def _allow_many_connections() -> None:
    """Each wait holds a socket, and a process often starts with leave to open only 1,024."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
    if 0 <= allowed < wanted:
        with suppress(OSError, ValueError):  # macOS has a lower limit that it does not report
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the `serve` command handles them, to stop every part in order


@asynccontextmanager
async def serving(app: FastAPI, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=LimitedConnection,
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
