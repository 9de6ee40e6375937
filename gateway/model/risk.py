"""How much harm a wrong answer can do."""

from enum import StrEnum
from typing import Self

_SYNONYMS = {"low": "safe", "medium": "moderate", "high": "dangerous"}


class Risk(StrEnum):
    SAFE = "safe"
    MODERATE = "moderate"
    DANGEROUS = "dangerous"
    RESTRICTED = "restricted"

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        spelling = str(value).strip().lower()
        name = _SYNONYMS.get(spelling, spelling)
        return next((risk for risk in cls if risk.value == name), None)

    @property
    def rank(self) -> int:
        """Compare ranks, not risks: as strings they sort alphabetically."""
        return _RANKS[self]

    @property
    def is_dangerous(self) -> bool:
        """Or worse. No machine decides such a request."""
        return self.rank >= Risk.DANGEROUS.rank


_RANKS = {risk: rank for rank, risk in enumerate(Risk)}


def strictest(*risks: Risk) -> Risk:
    return max(risks, key=lambda risk: risk.rank)
