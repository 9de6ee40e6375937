"""What the brain directory describes: the manifest, roles, intents, templates and widgets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from gateway.model.capabilities import (
    DENY_AND_CANCEL,
    GOVERN,
    MS_PER_HOUR,
    READ_ALL,
    REGISTER_CHILDREN,
    REQUEST_APPROVALS,
    Policy,
)
from gateway.model.json_model import JsonModel, Label, Name, item_limit
from gateway.model.risk import Risk

# These reach other askers' requests and grants, so they must be granted by name.
_NOT_IN_WILDCARD = frozenset({READ_ALL, DENY_AND_CANCEL, GOVERN})

SOURCE_CHOICE = "source_choice"
BEST_JUDGMENT = "best_judgment"
STOP_ASKING = "stop_asking"
TAKING_THE_FALLBACK = (BEST_JUDGMENT, STOP_ASKING)


@dataclass(frozen=True)
class Manifest:
    chief_role: str = "chief"
    parent_first_ms: int = 60_000
    approval_expires_in_hours: float = 168  # 0 is no deadline

    @property
    def lifetime_ms(self) -> int | None:
        return round(self.approval_expires_in_hours * MS_PER_HOUR) or None


@dataclass(frozen=True)
class AskingLimits:
    """The limits that a role puts on what its agents ask."""

    risk_floor: Risk = Risk.SAFE
    max_questions: int | None = None
    expires_in_ms: int | None = None
    remind_every_ms: int | None = None
    max_reminders: int | None = None
    tags: frozenset[str] | None = None  # None allows any tag
    route: str | None = None


@dataclass(frozen=True)
class Role:
    name: str
    capabilities: frozenset[str] = frozenset()
    parent_first_ms: int | None = None  # None takes the manifest's
    child_roles: tuple[str, ...] | None = None  # None allows only this same role
    may_ask_questions: bool = True
    asking: AskingLimits = AskingLimits()
    run: tuple[str, ...] = ()
    webhook: str | None = None
    workdir: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    instructions: str = ""
    timeout: timedelta | None = None  # of one turn
    gets_secrets: bool = False  # a turn that a secret resumes has its value in the environment

    def can_run(self, default_run: tuple[str, ...]) -> bool:
        return bool(self.run or self.webhook or default_run)

    def holds(self, capability: str) -> bool:
        if capability in self.capabilities:
            return True
        return "*" in self.capabilities and capability not in _NOT_IN_WILDCARD


DEFAULT_ROLE = Role("default", capabilities=frozenset({REQUEST_APPROVALS, REGISTER_CHILDREN}))


@dataclass(frozen=True)
class FeatureContext:
    features: frozenset[str]
    keep: int  # how many turns it stays for, after that of its card
    text: str


@dataclass(frozen=True)
class Intent:
    title: str
    schema: dict[str, Any]
    fallback: dict[str, Any] | None = None  # the `data` of someone who would rather not say


class Source(JsonModel):
    id: Name
    label: Label


def _each_once(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    if len({source.id for source in sources}) < len(sources):
        raise ValueError("repeats an id. Each must differ")
    return sources


Sources = Annotated[tuple[Source, ...], item_limit(50), AfterValidator(_each_once)]


@dataclass(frozen=True)
class Brain:
    manifest: Manifest = Manifest()
    policy: Policy = field(default_factory=Policy)
    # Always holds `default`, which a role file may replace.
    roles: Mapping[str, Role] = field(default_factory=lambda: {"default": DEFAULT_ROLE})
    intents: Mapping[str, Intent] = field(default_factory=dict)  # the built-in ones too
    # The source of each file under `templates/`, by its path there, such as `cards/footer.j2`.
    templates: Mapping[str, str] = field(default_factory=dict)
    widgets: Mapping[str, str] = field(default_factory=dict)  # the HTML of each, by its name
    contexts: Mapping[str, FeatureContext] = field(default_factory=dict)  # by path, in order
