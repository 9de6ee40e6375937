"""Who may be made away, and for how long."""

import re
from datetime import datetime, timedelta

from gateway.core.logic.access import Refusal
from gateway.model.actors import PersonActor, is_model, session_globs
from gateway.model.errors import ForbiddenError, InvalidInputError
from gateway.model.settings import Config

LONGEST_ABSENCE = timedelta(days=365)

# Not the config's reader of durations, which would skip a typing mistake and read `1,5d` as 5d.
_PART = re.compile(r"([0-9]{1,6}) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?) ?")
_UNITS = {
    "m": timedelta(minutes=1),
    "h": timedelta(hours=1),
    "d": timedelta(days=1),
    "w": timedelta(weeks=1),
}


def read_length(text: str) -> timedelta | None:
    """A length such as `7d`, `2 weeks` or `1d 12h`. None if it is none, or is out of range."""
    if not re.fullmatch(f"(?:{_PART.pattern}){{1,4}}", text.lower()):
        return None
    parts = (int(count) * _UNITS[unit[0]] for count, unit in _PART.findall(text.lower()))
    length = sum(parts, timedelta())
    return length if timedelta() < length <= LONGEST_ABSENCE else None


def check_absence(actor: PersonActor, until: datetime, config: Config, now: datetime) -> None:
    """Going away changes who approves, and does so for every request."""
    if is_model(actor):
        message = "A model's key cannot make its person away. They can, in a chat or the inbox."
        raise ForbiddenError(message, Refusal.HUMAN_ONLY)
    if session_globs(actor) is not None:
        message = "A key that is limited to some sessions cannot make its person away from all."
        raise ForbiddenError(message, Refusal.SCOPE)
    if config.listed(actor.name) is None:
        message = "Only someone who is listed in the gateway's config can be away."
        raise ForbiddenError(message, Refusal.SCOPE)
    if not now < until <= now + LONGEST_ABSENCE:
        message = f"An absence must end in the future, and within {LONGEST_ABSENCE.days} days."
        raise InvalidInputError(message, param="awayUntil")
