from dataclasses import replace

import pytest

from gateway.infra.cipher import Cipher
from gateway.model.errors import SecretUnreadableError

CIPHER = Cipher(b"k" * 32)


def test_one_value_never_encrypts_the_same_way_twice():
    first, second = (CIPHER.encrypt("hitl_1", "pässword") for _ in range(2))

    assert first.nonce != second.nonce
    assert first.ciphertext != second.ciphertext
    assert CIPHER.decrypt(first) == CIPHER.decrypt(second) == "pässword"


def test_a_value_moved_to_another_request_does_not_decrypt():
    moved = replace(CIPHER.encrypt("hitl_1", "password"), request_id="hitl_2")

    with pytest.raises(SecretUnreadableError, match="altered"):
        CIPHER.decrypt(moved)
