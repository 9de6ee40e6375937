"""The ids and tokens that the gateway issues."""

import hashlib
import secrets
from collections.abc import Iterable

REQUEST_ID_PREFIX = "hitl_"
AGENT_ID_PREFIX = "agt_"
# A known prefix lets redaction find any of our tokens without knowing the token.
TOKEN_PREFIX = "sayso_"


def new_id(prefix: str = "") -> str:
    return prefix + secrets.token_hex(10)


def new_token(purpose: str) -> str:
    return f"{TOKEN_PREFIX}{purpose}_{secrets.token_urlsafe(32)}"


def hash_token(token: str) -> str:
    """Issued tokens are long and random, so a fast hash is enough to store them by."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def doctor_token(bot_tokens: Iterable[str]) -> str:
    """A token that can only read the bots' states, as doctor sends it to whatever has our port."""
    return hash_token(" ".join(("doctor", *sorted(bot_tokens))))
