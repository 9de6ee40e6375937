"""What the gateway reports about how requests ended, and how long they waited."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Self

from sayso.results.parts import Json


@dataclass(frozen=True)
class Figures:
    asked: int
    approved: int
    denied: int
    answered: int
    """With a choice, a form or a reply."""
    expired: int
    cancelled: int
    passed_by_allowance: int
    remembered: int
    left_to_others: int
    """Put to this person, and then taken by someone else."""
    pending: int
    """Also those that were opened before the window."""
    median_wait: timedelta | None
    p90_wait: timedelta | None
    oldest_pending: timedelta | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            asked=body["asked"],
            approved=body["approved"],
            denied=body["denied"],
            answered=body["answered"],
            expired=body["expired"],
            cancelled=body["cancelled"],
            passed_by_allowance=body["passedByAllowance"],
            remembered=body["remembered"],
            left_to_others=body["leftToOthers"],
            pending=body["pending"],
            median_wait=_length(body["medianWaitMs"]),
            p90_wait=_length(body["p90WaitMs"]),
            oldest_pending=_length(body["oldestPendingMs"]),
        )


@dataclass(frozen=True)
class AlwaysApproved:
    """A class of approvals that nobody refused, and the allowance that would pass it."""

    key: str
    role: str | None
    rule: str | None
    call: str | None
    approved: int
    expired: int
    hitl_id: str
    """The newest that was approved."""
    allowance: Mapping[str, str]
    """Arguments for `give_allowance`, which also needs `life_hours`."""

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            key=body["key"],
            role=body["role"],
            rule=body["rule"],
            call=body["call"],
            approved=body["approved"],
            expired=body["expired"],
            hitl_id=body["hitlId"],
            allowance=body["allowance"],
        )


@dataclass(frozen=True)
class Report:
    by: str
    total: Figures
    rows: Mapping[str | None, Figures]
    """By name, with the longest waits first. Under None are the requests that no rule governs."""
    always_approved: tuple[AlwaysApproved, ...]
    raw: Json = field(repr=False)

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            by=body["by"],
            total=Figures.from_json(body["total"]),
            rows={row["name"]: Figures.from_json(row) for row in body["rows"]},
            always_approved=tuple(map(AlwaysApproved.from_json, body["alwaysApproved"])),
            raw=body,
        )


def _length(milliseconds: int | None) -> timedelta | None:
    return None if milliseconds is None else timedelta(milliseconds=milliseconds)
