"""What the gateway returns about grants."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal, Self

from sayso.results.parts import Json

GrantStatus = Literal["live", "spent", "expired", "revoked", "ended"]


@dataclass(frozen=True)
class Budget:
    """How much an allowance may pass, and how much of that is spent in the present window."""

    sum: str
    at_most: Decimal
    per: str | None
    spent: Decimal
    left: Decimal

    @classmethod
    def from_json(cls, body: Json) -> Self:
        at_most, spent, left = (Decimal(str(body[name])) for name in ("atMost", "spent", "left"))
        return cls(body["sum"], at_most, body.get("per"), spent, left)


@dataclass(frozen=True)
class Grant:
    grant_id: str
    subject: str
    key: str | None
    """The one key whose agents it serves, or None if it serves any key's."""
    capabilities: tuple[str, ...]
    allows: str | None
    """The request that a remembered approval covers, in words."""
    when: str | None
    """The condition of an allowance."""
    budget: Budget | None
    status: GrantStatus
    granted_by: str | None
    expires_at: datetime
    calls: int
    max_calls: int | None
    raw: Json = field(repr=False)

    @classmethod
    def from_json(cls, row: Json) -> Self:
        return cls(
            grant_id=row["grantId"],
            subject=row["subject"],
            key=row["key"],
            capabilities=tuple(row["capabilities"]),
            allows=row.get("allows"),
            when=row.get("when"),
            budget=Budget.from_json(row["budget"]) if "budget" in row else None,
            status=row["status"],
            granted_by=row["grantedBy"],
            expires_at=datetime.fromisoformat(row["expiresAt"]),
            calls=row["calls"],
            max_calls=row["maxCalls"],
            raw=row,
        )


@dataclass(frozen=True)
class GrantPage:
    items: tuple[Grant, ...]
    next_cursor: str | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(tuple(map(Grant.from_json, body["items"])), body["nextCursor"])

    def __iter__(self) -> Iterator[Grant]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclass(frozen=True)
class GrantCheck:
    """It is true only if the capability may be used."""

    allowed: bool
    hitl_id: str | None
    """The open request for the missing grant, after a check with `ask=True`."""

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(body["allowed"] is True, body.get("hitlId"))

    def __bool__(self) -> bool:
        return self.allowed


@dataclass(frozen=True)
class EndedRun:
    cancelled: tuple[str, ...]
    grants_ended: tuple[str, ...]

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(tuple(body["cancelled"]), tuple(body["grantsEnded"]))
