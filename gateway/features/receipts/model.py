"""What a receipt states, and how one is kept."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from gateway.model.json_model import JsonModel, Maybe, Time
from gateway.model.payload import Call

_Hex256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Pin(JsonModel):
    """What the checksum of a file that `sayso run` pinned was made from."""

    sha256: _Hex256
    salt: _Hex256


@dataclass(frozen=True, slots=True)
class Work:
    """What was approved, with the secrets that were redacted from the request."""

    operation: str | None
    call: Call | None
    files: dict[str, Pin]


class Approver(JsonModel):
    name: str
    at: Time
    surface: Maybe[str] = None
    stands_in_for: Maybe[tuple[str, ...]] = None


class InAdvance(JsonModel):
    grant_id: str
    given_by: str
    remembered: bool  # it is a remembered approval of the same request


class File(JsonModel):
    name: str
    sha256: str


class Statement(JsonModel):
    iss: str
    jti: str
    iat: int
    aud: Maybe[str] = None
    asked_by: str
    approvers: tuple[Approver, ...]
    allowance: Maybe[InAdvance] = None
    rule: Maybe[str] = None
    not_by: tuple[str, ...]
    approved_at: Time
    claimed_at: Time
    claimed_by: str
    operation_sha256: Maybe[str] = None
    call_sha256: Maybe[str] = None
    data_sha256: Maybe[str] = None
    edited: Maybe[Literal["call", "data"]] = None  # which digest holds what an approver set
    attachments: tuple[File, ...]
    files: tuple[File, ...]


class KeptReceipt(JsonModel):
    receipt: str
    hides_nothing: bool  # each digest is of something that the request's readers can see
