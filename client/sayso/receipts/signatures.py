"""Statements in JSON, signed with Ed25519 as a compact JWS."""

import json
from collections.abc import Mapping
from typing import Any

from joserfc import jws
from joserfc.errors import InvalidKeyIdError, JoseError
from joserfc.jwa import EdDSAAlgorithm
from joserfc.jwk import KeySet, OKPKey

# RFC 9864 prefers the name `Ed25519` for the same signature, but PyJWT does not know that one.
ALGORITHM = "EdDSA"


class SignatureError(Exception):
    """Its message finishes a sentence about the token, such as "The receipt …"."""


class UnknownKeyError(SignatureError):
    pass


class _QuietEdDSA(EdDSAAlgorithm):
    security_warning = ""


class _OnlyEdDSA(jws.JWSRegistry):
    algorithms = {ALGORITHM: _QuietEdDSA()}  # noqa: RUF012
    recommended = [ALGORITHM]  # noqa: RUF012


def read_keys(jwks: Any) -> KeySet:
    """Raises `ValueError` unless it is a JSON Web Key Set."""
    try:
        return KeySet.import_key_set(jwks)
    except (JoseError, LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a set of keys") from error


def sign(media_type: str, statement: Mapping[str, Any], key: OKPKey) -> str:
    """The type is signed too, so that one kind of statement cannot pass for another."""
    header = {"alg": ALGORITHM, "typ": media_type, "kid": key.kid}
    payload = json.dumps(statement, separators=(",", ":"))
    return jws.serialize_compact(header, payload, key, registry=_OnlyEdDSA())


def verify(media_type: str, token: str, keys: KeySet) -> dict[str, Any]:
    """The statement, if one of these keys signed it as that type."""
    try:
        signed = jws.deserialize_compact(token, keys, registry=_OnlyEdDSA())
    except InvalidKeyIdError:
        raise UnknownKeyError("was not signed with any of these keys") from None
    except (JoseError, ValueError, TypeError, RecursionError):
        raise SignatureError("is damaged, or has been altered since it was signed") from None
    if (found := signed.headers().get("typ")) != media_type:
        raise SignatureError(f"has the type {found}, and not {media_type}")
    statement: dict[str, Any] = json.loads(signed.payload)
    return statement
