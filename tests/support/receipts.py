"""Getting receipts, and reading them with a library that did not make them."""

import hashlib

import jwt


async def public_keys(gateway):
    return (await gateway.http.get("/.well-known/jwks.json")).json()


async def receipt_of(gateway, row, operation=None, **body):
    reply = await gateway.claim(row, operation, **body)
    assert reply.status_code == 200, reply.text
    return reply.json()["receipt"]


async def stated(gateway, receipt):
    keys = jwt.PyJWKSet.from_dict(await public_keys(gateway))
    key = keys[jwt.get_unverified_header(receipt)["kid"]]
    return jwt.decode(receipt, key, algorithms=["EdDSA"], options={"verify_aud": False})


def read_receipt(gateway, row, by="ci"):
    return gateway.call("GET", f"/v1/requests/{row['hitlId']}/receipt", by=by)


def sha256(content):
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
