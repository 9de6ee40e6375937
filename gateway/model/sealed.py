"""A secret that a person gave, as it is stored."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gateway.model.wire import Wire

SECRET_REF = "secretRef"  # the one key of the object that stands in for a secret
SECRET_REF_PREFIX = "sec_"


@dataclass(frozen=True, slots=True)
class Sealed:
    request_id: str
    key_id: str
    nonce: bytes = field(repr=False)
    ciphertext: bytes = field(repr=False)


class Fingerprint(Wire):
    """Enough to recognise one way of writing a secret, but not to read it."""

    ref: str
    length: int
    digest: str


@dataclass(frozen=True, slots=True)
class Forgotten:
    """A secret whose value has been deleted, and which a command may still have."""

    length: int
    is_it: Callable[[str], bool]


Hidden = str | Forgotten
