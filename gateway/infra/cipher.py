"""What the gateway's secret key is used for: encryption, keyed digests and signing keys.

Ciphertexts and digests are stored, so the way in which each is made must not change.
"""

import hmac
import os
from hashlib import blake2s

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from gateway.model.errors import SecretUnreadableError
from gateway.model.secrets import Encrypted

RESTORE_THE_KEY = (
    "Start the gateway with the SAYSO_ENCRYPTION_KEY, or the encryption.key in dataDir, "
    "that it had then."
)
_NONCE_BYTES = 12


class Cipher:
    def __init__(self, secret_key: bytes) -> None:
        self._secret_key = secret_key
        self._aes = AESGCM(_derive(secret_key, "secrets", 32))
        self.key_id = _derive(secret_key, "key id", 8).hex()
        self._fingerprint_key = _derive(secret_key, "fingerprints", 32)

    def digest(self, purpose: str, text: str) -> str:
        """Keyed, so it cannot be forged, and gives away no secret in text that is not redacted."""
        message = f"{purpose}:{text}".encode(errors="surrogatepass")
        return hmac.digest(self._secret_key, message, "sha256").hex()

    def fingerprint(self, text: str) -> str:
        """A keyed digest of a secret or a token, by which it is recognised without being kept."""
        return blake2s(text.encode(errors="replace"), key=self._fingerprint_key).hexdigest()

    def signing_key(self, number: int) -> Ed25519PrivateKey:
        seed = _derive(self._secret_key, f"signing key {number}", 32)
        return Ed25519PrivateKey.from_private_bytes(seed)

    def encrypt(self, request_id: str, value: str) -> Encrypted:
        """The request's id is associated data, so a value moved to another request is useless."""
        nonce = os.urandom(_NONCE_BYTES)
        ciphertext = self._aes.encrypt(nonce, value.encode(), request_id.encode())
        return Encrypted(request_id, self.key_id, nonce, ciphertext)

    def decrypt(self, encrypted: Encrypted) -> str:
        if encrypted.key_id != self.key_id:
            raise SecretUnreadableError(
                f"This secret was encrypted under another key. {RESTORE_THE_KEY} Or ask again."
            )
        try:
            value = self._aes.decrypt(
                encrypted.nonce, encrypted.ciphertext, encrypted.request_id.encode()
            )
        except InvalidTag:
            message = "This secret has been altered in the database. Ask for it again."
            raise SecretUnreadableError(message) from None
        return value.decode()


def _derive(secret_key: bytes, purpose: str, length: int) -> bytes:
    return HKDF(SHA256(), length, salt=None, info=f"sayso {purpose}".encode()).derive(secret_key)
