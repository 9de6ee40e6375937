"""The chain's signed head, which is in the database, and checkpoints, which are kept elsewhere."""

import base64
import re
from datetime import datetime

from gateway.features.audit.model import START, Checkpoint, Link
from gateway.features.signing.keys import SigningKeys
from gateway.infra.cipher import Cipher
from gateway.infra.db.base import Db
from gateway.infra.db.facts import Facts
from gateway.model.errors import InvalidInputError

_FACT = "chain head"
_EMPTY = ""  # there is nothing to sign yet
_HEAD_TYPE = "sayso-head+jwt"
_CHECKPOINT_TYPE = "sayso-checkpoint+jwt"
_TOKEN = re.compile(r"eyJ[\w.-]+")


class Head:
    def __init__(self, db: Db, cipher: Cipher) -> None:
        self._facts = Facts(db)
        self._keys = SigningKeys(db, cipher)

    def exists(self) -> bool:
        return self._facts.get(_FACT) is not None

    def read(self) -> tuple[int, str] | None:
        """The last link's position and hash. None if the signature is not genuine."""
        token = self._facts.get(_FACT)
        if not token:
            return START.position, START.hash
        from sayso.receipts.signatures import SignatureError

        try:
            head = Checkpoint.from_stored(self._keys.verify(_HEAD_TYPE, token))
        except SignatureError:
            return None
        return head.position, head.hash

    def move_to(self, last: Link, now: datetime) -> None:
        self._facts.set(_FACT, _EMPTY if last == START else self._sign(_HEAD_TYPE, last, now))

    def new_checkpoint(self, last: Link, now: datetime) -> str:
        return self._sign(_CHECKPOINT_TYPE, last, now)

    def read_checkpoints(self, text: str) -> list[Checkpoint]:
        """All that the text holds, whatever is around them."""
        tokens = [token.rstrip(".") for token in _TOKEN.findall(text)]
        if not tokens:
            raise InvalidInputError("It holds no checkpoint. `sayso audit checkpoint` prints one.")
        return [self._read_checkpoint(token, number) for number, token in enumerate(tokens, 1)]

    def _read_checkpoint(self, token: str, number: int) -> Checkpoint:
        from sayso.receipts.signatures import SignatureError, UnknownKeyError

        try:
            return Checkpoint.from_stored(self._keys.verify(_CHECKPOINT_TYPE, token))
        except UnknownKeyError:
            return _read_unsigned(token, number)
        except SignatureError as error:
            raise InvalidInputError(f"Its checkpoint number {number} {error}.") from None

    def _sign(self, media_type: str, last: Link, now: datetime) -> str:
        statement = Checkpoint(position=last.position, hash=last.hash, at=now)
        return self._keys.sign(media_type, statement.to_json())


def _read_unsigned(token: str, number: int) -> Checkpoint:
    """The encryption key may have been replaced since. The chain must still have its hash."""
    try:
        return Checkpoint.model_validate_json(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    except ValueError:
        raise InvalidInputError(f"Its checkpoint number {number} is not one of Sayso's.") from None
