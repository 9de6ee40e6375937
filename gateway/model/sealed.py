"""A secret that a person gave, as it is stored."""

from dataclasses import dataclass, field

SECRET_REF = "secretRef"  # the one key of the object that stands in for a secret
SECRET_REF_PREFIX = "sec_"


@dataclass(frozen=True, slots=True)
class Sealed:
    request_id: str
    key_id: str
    nonce: bytes = field(repr=False)
    ciphertext: bytes = field(repr=False)
