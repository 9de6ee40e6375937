"""Cursors: a place in one sort. They are signed, so a damaged one is refused, not misread."""

import hmac
import re
import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass, field

from gateway.model.errors import InvalidInputError
from gateway.model.queue import Position, Sort

_BODY = struct.Struct(">Bqq6s")  # the sort, the position, the start of the policy's digest
_SIGNATURE_BYTES = 10
_SHAPE = re.compile(r"[A-Za-z0-9_-]{44}")
_SORTS = tuple(Sort)


@dataclass(frozen=True, slots=True)
class Cursors:
    secret_key: bytes = field(repr=False)
    policy_digest: bytes

    def write(self, sort: Sort, position: Position) -> str:
        body = _BODY.pack(_SORTS.index(sort), position.key, position.seq, self._policy_mark)
        return urlsafe_b64encode(body + self._signature(body)).decode()

    def read(self, sort: Sort, cursor: str) -> Position:
        raw = urlsafe_b64decode(cursor) if _SHAPE.fullmatch(cursor) else b""
        body, signature = raw[: _BODY.size], raw[_BODY.size :]
        if not hmac.compare_digest(signature, self._signature(body)):
            raise _refused("is not one that this gateway gave")
        sort_number, key, seq, policy = _BODY.unpack(body)
        if _SORTS[sort_number] is not sort:
            raise _refused(f"belongs to sort={_SORTS[sort_number]}, not sort={sort}")
        if sort is Sort.RISK and not self._policy_mark.startswith(policy):
            raise _refused("is from before the capability policy changed, and the order with it")
        return Position(key, seq)

    @property
    def _policy_mark(self) -> bytes:
        """Long enough to fill its field, even if there is no policy and the digest is empty."""
        return self._signature(self.policy_digest)

    def _signature(self, body: bytes) -> bytes:
        return hmac.digest(self.secret_key, b"cursor:" + body, "sha256")[:_SIGNATURE_BYTES]


def _refused(why: str) -> InvalidInputError:
    return InvalidInputError(f"cursor {why}. Start again from the first page.", param="cursor")
