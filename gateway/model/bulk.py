"""One verdict for several requests."""

from typing import Annotated, Literal

from pydantic import Field

from gateway.model.queue import LARGEST_PAGE
from gateway.model.wire import Name, Remark, Wire


class BulkOrder(Wire):
    ids: Annotated[tuple[Name, ...], Field(max_length=LARGEST_PAGE)]
    verdict: Literal["approve", "deny"]
    note: Remark | None = None


class Skipped(Wire):
    hitl_id: str
    reason: str  # the rule that refused, else an error's code
    message: str


class BulkResult(Wire):
    decided: tuple[str, ...]
    skipped: tuple[Skipped, ...]
