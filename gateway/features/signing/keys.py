"""The signing keys, each derived from the encryption key and its own number.

The database holds only the number of the key in use. So it cannot sign, and no key can be added
to it. joserfc is slow to import, and is imported when it is first needed.
"""

import hmac
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gateway.infra.cipher import Cipher
from gateway.infra.db.base import Db
from gateway.infra.db.facts import Facts
from gateway.infra.db.statements import lock_name

if TYPE_CHECKING:
    from joserfc.jwk import KeySet, OKPKey

_IN_USE = "signing key"
_FIRST = 1


class SigningKeys:
    """As they stand in this transaction."""

    def __init__(self, db: Db, cipher: Cipher) -> None:
        self._db = db
        self._cipher = cipher

    def sign(self, media_type: str, statement: Mapping[str, Any]) -> str:
        """A compact JWS, whose `typ` is `media_type`."""
        from sayso.receipts import signatures

        return signatures.sign(media_type, statement, self._key(self._number_in_use()))

    def verify(self, media_type: str, token: str) -> dict[str, Any]:
        """The statement, under any key so far. Raises the `SignatureError` of `signatures`."""
        from sayso.receipts import signatures

        return signatures.verify(media_type, token, self._key_set())

    def public(self) -> list[dict[str, Any]]:
        """As JWKs: the key in use, the earlier ones, and last the one that will be used next.

        So a copy that was saved before a rotation still works after it.
        """
        return [key.as_dict(private=False) for key in self._key_set()]

    def rotate(self) -> None:
        lock_name(self._db, _IN_USE)
        number = str(self._number_in_use() + 1)
        Facts(self._db).set(_IN_USE, f"{number} {self._cipher.digest(_IN_USE, number)}")

    def _number_in_use(self) -> int:
        """A number counts only with its digest. Under a new encryption key, they begin again."""
        number, _, digest = (Facts(self._db).get(_IN_USE) or "").partition(" ")
        expected = self._cipher.digest(_IN_USE, number)
        return int(number) if hmac.compare_digest(digest.encode(), expected.encode()) else _FIRST

    def _key_set(self) -> "KeySet":
        from joserfc.jwk import KeySet

        in_use = self._number_in_use()
        numbers = (*range(in_use, _FIRST - 1, -1), in_use + 1)
        return KeySet([self._key(number) for number in numbers])

    def _key(self, number: int) -> "OKPKey":
        from joserfc.jwk import OKPKey

        from sayso.receipts.signatures import ALGORITHM

        key = OKPKey.import_key(self._cipher.signing_key(number), {"use": "sig", "alg": ALGORITHM})
        key.ensure_kid()  # its thumbprint
        return key
