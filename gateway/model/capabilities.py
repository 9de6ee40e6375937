"""Capabilities, and the policy that says how risky each is and who may hand it out."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator

from gateway.model.risk import Risk, strictest
from gateway.model.wire import Maybe, Wire

REQUEST_APPROVALS = "hitl:request"
REGISTER_CHILDREN = "agent:execute"
READ_ALL = "hitl:read"
DENY_AND_CANCEL = "hitl:write"
USE_INTEGRATIONS = "integration:execute"
GOVERN = "governance:write"
AUTO_ACCEPT = "loop:auto_accept"

# Those that the gateway itself enforces. The rest are for runtimes to check.
OUR_CAPABILITIES = (
    REQUEST_APPROVALS,
    REGISTER_CHILDREN,
    USE_INTEGRATIONS,
    READ_ALL,
    DENY_AND_CANCEL,
    GOVERN,
)

DEFAULT_LIFE_HOURS = 24
NAME_RULE = "1 to 100 letters, digits and _ . : / @ + -, such as email:send"

# ASCII, so that no name can pass for another on a card.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:/@+-]{0,99}")


def is_capability_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def _checked_name(text: str) -> str:
    if not is_capability_name(text):
        raise ValueError(f"must be {NAME_RULE}")
    return text


CapabilityName = Annotated[str, AfterValidator(_checked_name)]


class Declaration(Wire):
    """What the policy says of one capability. The defaults are for one that it does not name."""

    risk: Risk = Risk.RESTRICTED
    approval: bool = True  # even a role that holds it needs a grant
    admin_only: bool = False  # no agent may hand it out
    life_hours: int | float = DEFAULT_LIFE_HOURS
    description: Maybe[str] = None


_UNNAMED = Declaration()
BUILT_IN: Mapping[str, Declaration] = {
    REQUEST_APPROVALS: Declaration(
        risk=Risk.SAFE, approval=False, description="Ask an owner for approvals."
    ),
    REGISTER_CHILDREN: Declaration(
        risk=Risk.SAFE, approval=False, description="Start other agents."
    ),
    USE_INTEGRATIONS: Declaration(
        risk=Risk.MODERATE, approval=False, description="Ask a person to connect an account."
    ),
    GOVERN: Declaration(admin_only=True, description="Give, extend and revoke grants."),
    AUTO_ACCEPT: Declaration(admin_only=True),
}


@dataclass(frozen=True)
class Policy:
    declared: Mapping[str, Declaration] = field(default_factory=lambda: BUILT_IN)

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
