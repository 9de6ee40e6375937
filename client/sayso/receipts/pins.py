"""How `sayso run` pins a file. Its checksum is on the card, and its digest comes with the claim."""

import hashlib
from typing import TypedDict

# The argument of the call that holds the checksums, named for the person who reads the card.
CHECKSUMS = "onlyIfUnchanged"
_CHECKSUM_CHARACTERS = 20


class Pin(TypedDict):
    sha256: str
    salt: str  # without it, a file's short secret could be guessed from its checksum


def checksum_of(sha256: str, salt: str) -> str:
    return hashlib.sha256(f"{sha256} {salt}".encode()).hexdigest()[:_CHECKSUM_CHARACTERS]
