"""The links of the chain, and what a check of it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gateway.core.logic.seals import StoredStep
from gateway.model.json_model import JsonModel, Maybe, Time


class LinkKind(StrEnum):
    STEP = "step"
    HISTORY = "history"  # a request with all its steps, taken as it was found
    FORGED = "forged"  # a step that did not bear the gateway's seal
    DELETED = "deleted"  # retention deleted the request, which was intact
    BREAK = "break"  # the chain did not end where its signed head said


class Link(NamedTuple):
    position: int
    kind: str
    request_id: str
    step_id: int  # the last step that was chained by then
    digest: str
    hash: str  # of all the above, and of the hash before it


START = Link(0, "", "", 0, "", "")


class SealedStep(NamedTuple):
    id: int
    content: StoredStep
    seal: str | None


@dataclass(frozen=True, slots=True)
class Record:
    """All that is stored about one request."""

    request_id: str
    state: str
    steps: Sequence[SealedStep]
    links: Sequence[Link]


class Checkpoint(JsonModel):
    """Where the chain ended at some time. The signed head is one too."""

    position: int
    hash: str
    at: Time


class Tampering(StrEnum):
    ALTERED = "altered"
    REMOVED = "removed"
    INSERTED = "inserted"
    CUT_SHORT = "cut_short"
    REWRITTEN = "rewritten"


class Finding(JsonModel):
    what: Tampering
    hitl_id: Maybe[str] = None
    position: Maybe[int] = None  # in the chain
    message: str


class Verification(JsonModel):
    intact: bool
    requests: int
    adopted: int  # of those, how many were taken as they were found
    adopted_at: Maybe[Time] = None  # when the last of them was
    deleted: int  # by retention
    links: int
    checkpoints: int
    problems: int
    findings: tuple[Finding, ...]  # the first few
