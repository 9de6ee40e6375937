"""Text that a program made, cut to what the gateway takes."""

import string

_OF_A_SECRET = string.ascii_letters + string.digits + string.punctuation


def sendable(text: str, longest: int) -> str:
    whole = text.encode(errors="replace").decode()
    if len(whole) <= longest:
        return whole
    # Only whole words go, as the gateway would not know half a secret for one.
    return whole[: longest - 1].rstrip(_OF_A_SECRET).rstrip() + "…"
