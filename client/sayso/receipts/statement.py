"""What a receipt says."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

MEDIA_TYPE = "sayso-receipt+jwt"


@dataclass(frozen=True)
class Approver:
    name: str
    at: datetime
    surface: str | None


@dataclass(frozen=True)
class Receipt:
    """A receipt that has been verified. `raw` is all that it states."""

    hitl_id: str
    approvers: tuple[Approver, ...]  # none, if an allowance or a remembered approval passed it
    rule: str | None
    not_by: tuple[str, ...]
    audience: str | None
    approved_at: datetime
    claimed_at: datetime
    raw: dict[str, Any] = field(repr=False)

    @classmethod
    def from_json(cls, stated: dict[str, Any]) -> Self:
        return cls(
            hitl_id=stated["jti"],
            approvers=tuple(
                Approver(it["name"], datetime.fromisoformat(it["at"]), it.get("surface"))
                for it in stated["approvers"]
            ),
            rule=stated.get("rule"),
            not_by=tuple(stated["notBy"]),
            audience=stated.get("aud"),
            approved_at=datetime.fromisoformat(stated["approvedAt"]),
            claimed_at=datetime.fromisoformat(stated["claimedAt"]),
            raw=stated,
        )

    @property
    def summary(self) -> str:
        """In words, such as `approved by ada, bob`."""
        if allowance := self.raw.get("allowance"):
            return f"approved in advance by {allowance['givenBy']}, with nobody asked"
        return f"approved by {', '.join(it.name for it in self.approvers)}"
