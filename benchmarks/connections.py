"""Two ways for a client to hold one connection."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from typing import Any, Protocol

import httpx

from benchmarks.servers import Server

Headers = Mapping[str, str]


class RefusedError(RuntimeError):
    def __init__(self, call: str, status: int, reply: bytes) -> None:
        super().__init__(f"{call} was refused: {reply.decode()}")
        self.status = status


class Connection(Protocol):
    async def call(
        self, method: str, path: str, body: object = None, headers: Headers | None = None
    ) -> Any:
        """Return the reply's JSON, or raise if its status is an error."""


Connect = Callable[[Server, str], AbstractAsyncContextManager[Connection]]


class _Httpx:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http

    async def call(
        self, method: str, path: str, body: object = None, headers: Headers | None = None
    ) -> Any:
        response = await self._http.request(method, path, json=body, headers=headers)
        return response.raise_for_status().json()


@asynccontextmanager
async def with_httpx(server: Server, key: str) -> AsyncIterator[Connection]:
    """What the SDK uses. A pool shared by all clients would cost more than the servers' work."""
    async with httpx.AsyncClient(
        base_url=server.url,
        headers={"Authorization": f"Bearer {key}"},
        limits=httpx.Limits(max_connections=1, keepalive_expiry=60),
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        trust_env=False,
        timeout=60,
    ) as http:
        yield _Httpx(http)


class _Socket:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, headers: Headers
    ) -> None:
        self._reader, self._writer, self._headers = reader, writer, headers

    async def call(
        self, method: str, path: str, body: object = None, headers: Headers | None = None
    ) -> Any:
        content = "" if body is None else json.dumps(body, separators=(",", ":"))
        # It is ASCII, so a character is a byte.
        fields = {**self._headers, **(headers or {}), "Content-Length": len(content)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self._writer.write(f"{method} {path} HTTP/1.1\r\n{lines}\r\n{content}".encode())
        head = await self._reader.readuntil(b"\r\n\r\n")
        length = head.partition(b"content-length:")[2].partition(b"\r\n")[0]
        reply = await self._reader.readexactly(int(length))
        if not head.startswith(b"HTTP/1.1 2"):
            raise RefusedError(f"{method} {path}", int(head.split()[1]), reply)
        return json.loads(reply)


@asynccontextmanager
async def with_socket(server: Server, key: str) -> AsyncIterator[Connection]:
    """Just enough HTTP for uvicorn, which leaves nearly all of the machine to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    headers = {
        "Host": f"127.0.0.1:{server.port}",
        "Authorization": f"Bearer {key}",
        "Content-Type": "application/json",
    }
    with closing(writer):
        yield _Socket(reader, writer, headers)
