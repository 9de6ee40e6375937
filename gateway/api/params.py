"""Reading a call's credential, path, query and headers."""

from fastapi import Request

from gateway.model.errors import InvalidInputError, NotFoundError, UnauthorizedError

LONGEST_WAIT_SECONDS = 300
_LONGEST_IDEMPOTENCY_KEY = 255
_MOST_DIGITS = 18


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise UnauthorizedError("Send a key or an agent token as `Authorization: Bearer <token>`.")
    return token.strip()


def path_id(request: Request, name: str = "id") -> str:
    value: str = request.path_params[name]
    if not value.isprintable():
        raise NotFoundError("There is nothing with that id.")
    return value


def wait_seconds(request: Request) -> float:
    try:
        seconds = float(request.query_params.get("wait", 0))
    except ValueError:
        seconds = -1
    if not 0 <= seconds <= LONGEST_WAIT_SECONDS:
        message = f"wait must be a number of seconds from 0 to {LONGEST_WAIT_SECONDS}."
        raise InvalidInputError(message, param="wait")
    return seconds


def position(value: str | None, param: str) -> int | None:
    """A cursor or event id that the gateway gave out earlier."""
    if not value:
        return None
    if not (value.isascii() and value.isdigit() and len(value) <= _MOST_DIGITS):
        raise InvalidInputError(f"{param} must be a value that this gateway gave.", param=param)
    return int(value)


def idempotency_key(request: Request) -> str | None:
    key = request.headers.get("idempotency-key")
    if key is not None and not 1 <= len(key) <= _LONGEST_IDEMPOTENCY_KEY:
        message = f"Idempotency-Key must have 1 to {_LONGEST_IDEMPOTENCY_KEY} characters."
        raise InvalidInputError(message, param="Idempotency-Key")
    return key
