"""Capabilities: their names, the policy on each, and the subjects and terms of granting them."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, StrictInt

from gateway.model.json_model import JsonModel, Maybe, Name, item_limit
from gateway.model.risk import Risk, strictest

REQUEST_APPROVALS = "hitl:request"
REGISTER_CHILDREN = "agent:execute"
READ_ALL = "hitl:read"
DENY_AND_CANCEL = "hitl:write"
USE_INTEGRATIONS = "integration:execute"
GOVERN = "governance:write"
_AUTO_ACCEPT = "loop:auto_accept"

# Those that the gateway itself enforces. The rest are for runtimes to check.
OUR_CAPABILITIES = (
    REQUEST_APPROVALS,
    REGISTER_CHILDREN,
    USE_INTEGRATIONS,
    READ_ALL,
    DENY_AND_CANCEL,
    GOVERN,
)

MS_PER_HOUR = 3_600_000
MOST_CAPABILITIES = 32
DEFAULT_LIFE_HOURS = 24
LONGEST_LIFE_HOURS = 87_600
# For a grant that no owner has looked at in full: an agent's, or a remembered approval.
LONGEST_DELEGATED_HOURS = 720

CAPABILITY_NAME_RULE = "1 to 100 letters, digits and _ . : / @ + -, such as email:send"

# ASCII, so that no name can pass for another on a card.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:/@+-]{0,99}")

# The types of subject. A subject, such as `run:deploy-42`, is whom a grant is for.
AGENT, SESSION, RUN, ROLE, HOOK, KEY = "agent", "session", "run", "role", "hook", "key"
PERSON = "person"

# The gateway knows who belongs to these. Of any other type, it takes an asking key's word.
OUR_SUBJECT_TYPES = (AGENT, SESSION, RUN, ROLE, HOOK, KEY)

_SUBJECT = re.compile(r"[a-z][a-z0-9_-]{0,39}:.{1,200}")


def is_capability_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def split_subject(subject: str) -> tuple[str, str]:
    subject_type, _, name = subject.partition(":")
    return subject_type, name


def subject_name(subject: str, subject_type: str) -> str | None:
    """The subject's name, if it is of this type."""
    its_type, name = split_subject(subject)
    return name if its_type == subject_type else None


def tidy_hours(hours: float) -> float:
    """24, not 24.0, in JSON and on cards."""
    return int(hours) if hours == int(hours) else hours


def in_milliseconds(hours: float) -> int:
    return max(round(hours * MS_PER_HOUR), 1)


def _checked_name(text: str) -> str:
    if not is_capability_name(text):
        raise ValueError(f"must be {CAPABILITY_NAME_RULE}")
    return text


def _checked_subject(text: str) -> str:
    if not (_SUBJECT.fullmatch(text) and text.isprintable() and split_subject(text)[1].strip()):
        raise ValueError("must be a lower-case type, a colon and a name, such as run:deploy-42")
    return text


def _checked_hours(hours: Any) -> float:
    if type(hours) not in (int, float) or not 0 < hours <= LONGEST_LIFE_HOURS:
        raise ValueError(f"must be a number of hours above 0, and at most {LONGEST_LIFE_HOURS:,}")
    return tidy_hours(hours)


CapabilityName = Annotated[str, AfterValidator(_checked_name)]
Capabilities = Annotated[tuple[CapabilityName, ...], item_limit(MOST_CAPABILITIES, least=1)]
Subject = Annotated[str, AfterValidator(_checked_subject)]
Hours = Annotated[int | float, PlainValidator(_checked_hours, json_schema_input_type=float)]
Calls = Annotated[StrictInt, Field(gt=0, le=1_000_000_000)]


class Declaration(JsonModel):
    """What the policy says of one capability. The defaults are for one that it does not name."""

    risk: Risk = Risk.RESTRICTED
    approval: bool = True  # even a role that holds it needs a grant
    admin_only: bool = False  # no agent may hand it out
    life_hours: int | float = DEFAULT_LIFE_HOURS
    description: Maybe[str] = None


_UNNAMED = Declaration()
BUILT_IN_DECLARATIONS: Mapping[str, Declaration] = {
    REQUEST_APPROVALS: Declaration(
        risk=Risk.SAFE, approval=False, description="Ask for approvals."
    ),
    REGISTER_CHILDREN: Declaration(
        risk=Risk.SAFE, approval=False, description="Start other agents."
    ),
    USE_INTEGRATIONS: Declaration(
        risk=Risk.MODERATE, approval=False, description="Ask a person to connect an account."
    ),
    GOVERN: Declaration(admin_only=True, description="Give, extend and revoke grants."),
    _AUTO_ACCEPT: Declaration(admin_only=True),
}


@dataclass(frozen=True)
class Policy:
    declared: Mapping[str, Declaration] = field(default_factory=lambda: BUILT_IN_DECLARATIONS)

    def of(self, capability: str) -> Declaration:
        return self.declared.get(capability, _UNNAMED)

    def risk_of(self, capabilities: Iterable[str]) -> Risk:
        return strictest(Risk.SAFE, *(self.of(name).risk for name in capabilities))

    def life_of(self, capabilities: Iterable[str]) -> float:
        """In hours: the shortest that any of them has."""
        return min(self.of(name).life_hours for name in capabilities)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.declared.items())).encode()).hexdigest()


class GrantTerms(JsonModel):
    """What approving a grant request gives, unless the owner narrows it."""

    scope: str
    life_hours: Hours
    max_calls: Maybe[int] = None


class Granted(JsonModel):
    """What an answer gave."""

    capabilities: tuple[str, ...]
    life_hours: Hours


class Share(JsonModel):
    n: int
    of: int


class Remember(JsonModel):
    """An asking key's offer to take one approval for later ones of the same operation."""

    key: Name
    for_ms: Annotated[StrictInt, Field(gt=0, le=LONGEST_DELEGATED_HOURS * MS_PER_HOUR)]
