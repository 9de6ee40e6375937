"""Where a request goes next, and how many owners it needs on the way."""

from gateway.model.errors import InvalidInputError
from gateway.model.requests import Request, Rules
from gateway.model.routes import Audience
from gateway.model.settings import Config
from gateway.rules.panels import Panel, could_decide


def first_stage_from(request: Request, start: int, config: Config) -> int | None:
    """Empty tiers are passed over. The last resort is reached only by running out of time."""
    for index in range(start, len(request.rules.stages)):
        panel = Panel(request, index)
        if panel.stage.audience is not Audience.LAST_RESORT and not panel.is_empty(config):
            return index
    return None


def next_stage(request: Request, config: Config) -> int | None:
    return first_stage_from(request, request.stage + 1, config)


def may_escalate(request: Request, config: Config) -> bool:
    """Whether there is a tier above the one that has the request."""
    return request.pending and request.tier is not None and next_stage(request, config) is not None


def last_resort(request: Request) -> int | None:
    """The stage that asks all owners, if the request has one and has not been there."""
    last = len(request.rules.stages) - 1
    is_ahead = request.rules.stages[last].audience is Audience.LAST_RESORT and request.stage < last
    return last if is_ahead else None


def approvals_needed(request: Request, stage: int | None = None) -> int:
    """A tier's number is a floor that never falls again, even if the tier was passed over."""
    rules = request.rules
    if not rules.owners_only:
        return 1
    reached = max(request.stage if stage is None else stage, rules.first_tier)
    floors = (passed.approvals_needed for passed in rules.stages[: reached + 1])
    return max(rules.approvals_needed, *floors)


def most_approvals_needed(request: Request) -> int:
    """What it would need by its last stage."""
    return approvals_needed(request, len(request.rules.stages) - 1)


def check_reachable(request: Request, config: Config) -> None:
    """Refuse an approval that too few owners could ever give."""
    rules = request.rules
    if not rules.owners_only:
        return
    needed = most_approvals_needed(request)
    within_reach = _approvals_within_reach(request, config, needed)
    if within_reach < needed:
        raise _out_of_reach(rules, needed, within_reach)


def _out_of_reach(rules: Rules, needed: int, within_reach: int) -> InvalidInputError:
    causes = []  # the field that may be at fault, and its fix
    if rules.approvals_needed > 1:
        causes.append(("approvalsNeeded", "ask for fewer"))
    if rules.not_by:
        causes.append(("notBy", "shut out fewer"))
    more_owners = "name more owners in the route's last tier" if rules.route else "add an owner"
    causes.append(("route", more_owners))

    owners = "1 owner" if needed == 1 else f"{needed} owners"
    who = f"only {within_reach}" if within_reach else "none"
    along = f" along the route {rules.route}" if rules.route else ""
    fixes = ", or ".join(fix for _, fix in causes).capitalize()
    message = f"This needs the approval of {owners}, but {who} could give it{along}. {fixes}."
    return InvalidInputError(message, param=causes[0][0])


def _approvals_within_reach(request: Request, config: Config, needed: int) -> int:
    named: set[str] = set()
    tokens = 0  # each speaks for one owner, once
    for index, stage in enumerate(request.rules.stages):
        panel = Panel(request, index)
        # Where one approval is enough it closes the request, so it adds to no later count.
        if needed == 1 or approvals_needed(request, index) > 1:
            named |= {person.name for person in panel.people(config)}
            if stage.vouches and not stage.names_people:
                tokens += len(stage.named("webhook"))
        if not (stage.lasts_ms or request.expires_at or panel.is_empty(config)):
            break  # time never runs out here, so the last resort is never asked
    return min(len(named) + tokens, sum(could_decide(request, each) for each in config.people))
