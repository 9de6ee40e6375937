"""What makes a change to the stored rows show: a request's state, and the seal on each step.

A transaction that changes a request writes, on its last step, the state that it found and the state
that it left. Every step is sealed with the encryption key. So a row that was changed behind the
gateway's back matches no seal, however often the gateway has written it since.

States and seals are stored, so the way in which each is made must not change.
"""

import hmac
import json
import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from hashlib import sha256
from typing import Any, NamedTuple

from gateway.core.logic.ask_redaction import KeyedDigest

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_NONCE_BYTES = 8

# A request's state is one digest of each of these groups of its columns.
PARTS = {
    "text": (
        *("id", "kind", "created_at", "payload", "context", "rules"),
        *("credential", "owner", "asked_by", "risk", "rule", "route"),
    ),
    "answer": (
        *("status", "pending", "stage", "stage_ends_at", "expires_at", "deliberation", "closure"),
        *("decided_at", "decided_by", "verdict", "responder"),
    ),
    "comments": ("comments",),
    "claim": ("sequel",),
}
RECORDED_COLUMNS = tuple(name for names in PARTS.values() for name in names)


class Unlisted(StrEnum):
    """The types of step that only hold a state. No timeline shows them."""

    AMENDED = "amended"  # it changed with no step of its own, as when the config did
    ADOPTED = "adopted"  # it was there before the record began, or before the key changed


class Change(NamedTuple):
    before: str | None  # None for a new request
    after: str


class StoredStep(NamedTuple):
    """What a seal covers."""

    request_id: str
    type: str
    at: datetime | int
    actor: str | None = None
    surface: str | None = None
    detail: str | None = None
    state_before: str | None = None
    state_after: str | None = None


def state_of(columns: Mapping[str, Any]) -> str:
    return " ".join(digest_of([columns.get(name) for name in names]) for names in PARTS.values())


def differing_parts(state: str, other: str) -> list[str]:
    pairs = zip(PARTS, state.split(), other.split(), strict=False)
    return [part for part, one, another in pairs if one != another]


def digest_of(values: Sequence[Any]) -> str:
    return b64encode(sha256(_encode(values).encode()).digest()).decode().rstrip("=")


def new_seal(step: StoredStep, digest: KeyedDigest) -> str:
    """No two are alike, so a step that was copied shows."""
    return _seal(step, os.urandom(_NONCE_BYTES).hex(), digest)


def is_sealed(step: StoredStep, seal: object, digest: KeyedDigest) -> bool:
    if not (isinstance(seal, str) and seal.isascii()):
        return False
    return hmac.compare_digest(seal, _seal(step, seal[: 2 * _NONCE_BYTES], digest))


def _seal(step: StoredStep, nonce: str, digest: KeyedDigest) -> str:
    return nonce + digest("step", nonce + _encode(step))


def _as_stored(value: object) -> object:
    """SQLite lets an intruder put bytes in any column."""
    return (value - _EPOCH) // _MILLISECOND if isinstance(value, datetime) else [repr(value)]


_encode = json.JSONEncoder(separators=(",", ":"), default=_as_stored).encode
