"""A person's own settings, and a change to them."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, StrictBool

from gateway.model.json_model import JsonModel, Time


class Preferences(JsonModel):
    ask_clarifying_questions: bool
    away_until: Time | None


def _read_time(value: Any) -> datetime:
    """Pydantic alone would take a number for a time, and `7` would be in 1970."""
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        moment = None
    if moment is None or moment.tzinfo is None:
        raise ValueError("must be a time with its zone, such as 2030-01-31T09:00:00Z, or null")
    return moment


class PreferencesChange(JsonModel):
    """A setting that is left out stays as it is. An `awayUntil` of null ends an absence."""

    ask_clarifying_questions: StrictBool | None = None
    away_until: Annotated[datetime, BeforeValidator(_read_time)] | None = None

    @property
    def names_absence(self) -> bool:
        return "away_until" in self.model_fields_set
