"""The gateway signs with keys that its database can neither reveal nor add to."""

import pytest

from gateway.features.signing.keys import SigningKeys
from gateway.infra.db.facts import Facts
from sayso.receipts.signatures import SignatureError


def with_keys(gateway, work):
    return gateway.ctx.write(lambda txn: work(SigningKeys(txn.db, txn.cipher)))


async def test_a_statement_verifies_after_a_rotation_and_only_as_its_own_type(gateway):
    before = await with_keys(gateway, lambda keys: keys.sign("note", {"n": 1}))
    await with_keys(gateway, SigningKeys.rotate)
    after = await with_keys(gateway, lambda keys: keys.sign("note", {"n": 1}))

    assert before != after
    assert await with_keys(gateway, lambda keys: keys.verify("note", before)) == {"n": 1}
    assert await with_keys(gateway, lambda keys: keys.verify("note", after)) == {"n": 1}
    with pytest.raises(SignatureError, match="has the type note, and not memo"):
        await with_keys(gateway, lambda keys: keys.verify("memo", after))


async def test_writing_to_the_database_adds_no_key(gateway):
    first = await with_keys(gateway, SigningKeys.public)

    await gateway.ctx.write(lambda txn: Facts(txn.db).set("signing key", "7 é"))

    assert await with_keys(gateway, SigningKeys.public) == first
