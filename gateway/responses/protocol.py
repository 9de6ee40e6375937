"""What the Unified Harness Protocol fixes: its version, its ids and its errors."""

import re

from pydantic import ConfigDict

from gateway.model.errors import InvalidInputError, NotFoundError, SaysoError, TurnedAwayError
from gateway.model.tokens import REQUEST_ID_PREFIX
from gateway.model.turns import TURN_ID_PREFIX
from gateway.model.wire import Wire

VERSION = "2026-10-19"


class Shape(Wire):
    """In snake_case, and fields that we do not use are ignored."""

    model_config = ConfigDict(alias_generator=None, extra="ignore")


class BadRequestError(InvalidInputError):
    status = 400


class UnsupportedVersionError(SaysoError):
    code, status = "unsupported_protocol_version", 400


class NoSuchResponseError(NotFoundError):
    code = "response_not_found"

    def __init__(self) -> None:
        super().__init__("This key has no response with that id.")


class SessionBusyError(TurnedAwayError):
    code, status = "session_busy", 409


class NotLatestError(TurnedAwayError):
    code, status = "sayso_not_latest", 409


class UnclearRetryError(TurnedAwayError):
    code, status = "sayso_unclear_retry", 409


class ModelUnavailableError(SaysoError):
    code, status = "model_unavailable", 422


def response_id_of(turn_id: str) -> str:
    return "resp_" + turn_id.removeprefix(TURN_ID_PREFIX)


def turn_id_of(response_id: str) -> str:
    match = re.fullmatch("resp_([0-9a-f]+)", response_id)
    if match is None:
        raise NoSuchResponseError
    return TURN_ID_PREFIX + match[1]


def input_request_id_of(request_id: str) -> str:
    return "inreq_" + request_id.removeprefix(REQUEST_ID_PREFIX)
