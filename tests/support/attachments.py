"""Uploading and fetching files."""

import struct
import zlib

from tests.support.gateway import token_of

SECRET = "ghp_" + "a1B2" * 9


def png(width=4, height=4):
    def chunk(kind, data):
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + b"\x40\x80\xc0" * width) * height))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


async def upload(gateway, content, filename="plan.txt", by="ci", media_type="text/html"):
    token = by["token"] if isinstance(by, dict) else token_of(by)
    return await gateway.http.post(
        "/v1/attachments",
        files={"file": (filename, content, media_type)},
        headers={"Authorization": f"Bearer {token}"},
    )


async def uploaded(gateway, content, filename="plan.txt", by="ci"):
    """The new attachment's id."""
    reply = await upload(gateway, content, filename, by)
    assert reply.status_code == 201, reply.text
    return reply.json()["attachmentId"]


async def fetch(gateway, attachment_id, by="ada"):
    return await gateway.call("GET", f"/v1/attachments/{attachment_id}", by=by)
