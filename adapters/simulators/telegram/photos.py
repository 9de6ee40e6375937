"""What Telegram takes as a photo. Only a PNG's dimensions are read."""

import struct

from adapters.simulators.telegram.errors import bad_request

MAX_BYTES = 10 * 1024 * 1024
MAX_WIDTH_PLUS_HEIGHT = 10_000
MAX_RATIO = 20

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_END = b"IEND\xaeB`\x82"
_OTHER_IMAGES = (b"\xff\xd8\xff", b"GIF8", b"RIFF")


def check_photo(content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise bad_request(f"file of size {len(content)} bytes is too big for a photo")
    if content.startswith(_OTHER_IMAGES):
        return
    if not (content.startswith(_PNG) and _PNG_END in content[24:]):
        raise bad_request("IMAGE_PROCESS_FAILED")
    short, long = sorted(struct.unpack(">II", content[16:24]))
    if short + long > MAX_WIDTH_PLUS_HEIGHT or long > short * MAX_RATIO:
        raise bad_request("PHOTO_INVALID_DIMENSIONS")
