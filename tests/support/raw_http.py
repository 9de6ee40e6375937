"""HTTP as no well-behaved client would send it."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress


def head(path, headers, method="POST"):
    lines = [f"{method} {path} HTTP/1.1", "Host: sayso", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


class Connection:
    def __init__(self, reader, writer):
        self._reader = reader
        self._writer = writer

    async def send(self, data):
        self._writer.write(data)
        await self._writer.drain()

    async def reply(self):
        """The next reply's status and body."""
        start = await self._reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", start)[1])
        return int(start.split()[1]), (await self._reader.readexactly(length)).decode()

    async def send_until_cut_off(self, piece, pause=0):
        """Returns how many bytes went out first."""
        sent = 0
        with suppress(ConnectionError):
            while True:
                await self.send(piece)
                sent += len(piece)
                await asyncio.sleep(pause)
        return sent

    async def rest(self):
        return await self._reader.read()


@asynccontextmanager
async def connection_to(gateway):
    reader, writer = await asyncio.open_connection("127.0.0.1", gateway.config["server"]["port"])
    try:
        yield Connection(reader, writer)
    finally:
        writer.transport.abort()
