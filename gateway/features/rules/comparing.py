"""What a config makes of a request, in the terms in which two configs are compared."""

from dataclasses import dataclass

from gateway.core.logic.tiers import Responders, approvals_needed
from gateway.model.errors import SaysoError
from gateway.model.requests import Request
from gateway.model.routes import Audience
from gateway.model.settings import Config


@dataclass(frozen=True, slots=True)
class Tier:
    approvers: tuple[str, ...]  # the people and machines who could decide, sorted
    approvals_needed: int


@dataclass(frozen=True, slots=True)
class Treatment:
    """A request is refused, denied, or put to its tiers."""

    rule: str | None = None
    refusal: tuple[str, str] | None = None  # the error's code and message
    denial: str | None = None
    tiers: tuple[Tier, ...] = ()

    @property
    def approvers(self) -> list[tuple[str, ...]]:
        return [tier.approvers for tier in self.tiers]

    @property
    def counts(self) -> list[int]:
        """Each count that it would need on its way up. A count never goes down."""
        return sorted({tier.approvals_needed for tier in self.tiers})


def treatment_of(outcome: Request | SaysoError, config: Config) -> Treatment:
    """Who is away is left out, as it says nothing of the config."""
    if isinstance(outcome, SaysoError):
        return Treatment(refusal=(outcome.code, outcome.message))
    rules = outcome.rules
    if rules.denial:
        return Treatment(rules.rule, denial=rules.denial)
    tiers = []
    for index, stage in enumerate(rules.stages):
        responders = Responders(outcome, index)
        people = (person.name for person in responders.members(config))
        approvers = sorted({*people, *responders.voters(), *stage.vouching_for_anyone})
        if approvers and stage.audience is not Audience.PARENT:
            tiers.append(Tier(tuple(approvers), approvals_needed(outcome, index)))
    return Treatment(rules.rule, tiers=tuple(tiers))


def differences(before: Treatment, after: Treatment) -> list[str]:
    """A rule's name or reason alone is no difference."""
    if before.refusal != after.refusal:
        return ["refusal"]
    if bool(before.denial) != bool(after.denial):
        return ["denial"]
    found = {
        "approvers": before.approvers != after.approvers,
        "count": before.counts != after.counts,
    }
    return [name for name, differs in found.items() if differs]
