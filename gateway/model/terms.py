"""The terms on which something is allowed without asking again."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator, StrictInt

from gateway.model.capabilities import CapabilityName
from gateway.model.wire import Maybe, Name, Wire, item_limit

MS_PER_HOUR = 3_600_000
MOST_CAPABILITIES = 32
LONGEST_LIFE_HOURS = 87_600
# For a grant that no owner has looked at in full: an agent's, or a remembered approval.
LONGEST_DELEGATED_HOURS = 720


def tidy_hours(hours: float) -> float:
    """24, not 24.0, in JSON and on cards."""
    return int(hours) if hours == int(hours) else hours


def in_milliseconds(hours: float) -> int:
    return max(round(hours * MS_PER_HOUR), 1)


def _checked_hours(hours: Any) -> float:
    if type(hours) not in (int, float) or not 0 < hours <= LONGEST_LIFE_HOURS:
        raise ValueError(f"must be a number of hours above 0, and at most {LONGEST_LIFE_HOURS:,}")
    return tidy_hours(hours)


Hours = Annotated[int | float, PlainValidator(_checked_hours, json_schema_input_type=float)]
Calls = Annotated[StrictInt, Field(gt=0, le=1_000_000_000)]
Capabilities = Annotated[tuple[CapabilityName, ...], item_limit(MOST_CAPABILITIES, least=1)]


class GrantTerms(Wire):
    """What approving a grant request gives, unless the owner narrows it."""

    scope: str
    life_hours: Hours
    max_calls: Maybe[int] = None


class Granted(Wire):
    """What an answer gave."""

    capabilities: tuple[str, ...]
    life_hours: Hours


class Share(Wire):
    n: int
    of: int


class Remember(Wire):
    """An asking key's offer to take one approval for later ones of the same operation."""

    key: Name
    for_ms: Annotated[StrictInt, Field(gt=0, le=LONGEST_DELEGATED_HOURS * MS_PER_HOUR)]
