"""A secret that a person gave: as it is stored, and as redaction recognises it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gateway.model.json_model import JsonModel

SECRET_REF = "secretRef"  # the one key of the object that stands in for a secret
SECRET_REF_PREFIX = "sec_"


@dataclass(frozen=True, slots=True)
class Encrypted:
    request_id: str
    key_id: str
    nonce: bytes = field(repr=False)
    ciphertext: bytes = field(repr=False)


class Fingerprint(JsonModel):
    """Enough to recognise one way of writing a secret, but not to read it."""

    length: int
    digest: str
    hint: int | None = None


class HeldSecret(JsonModel):
    """A secret that is kept out of what a key or an agent tree sends. It outlasts the value."""

    ref: str
    fingerprints: tuple[Fingerprint, ...] = ()
    may_be_a_command: bool = False  # the asker's own side may have chosen it, in order to hide it


@dataclass(frozen=True, slots=True)
class KnownSecret:
    """One way of writing a secret."""

    form: str = field(repr=False)
    may_be_a_command: bool = False

    @property
    def length(self) -> int:
        return len(self.form)


@dataclass(frozen=True, slots=True)
class ForgottenSecret:
    """One way of writing a secret whose value was deleted, but which an asker may still have."""

    length: int
    hint: int | None = field(repr=False)
    is_it: Callable[[str], bool]
    may_be_a_command: bool = False


HiddenSecret = KnownSecret | ForgottenSecret
