"""Whether those whom a request reaches could ever settle it, and if not, what to change."""

from gateway.core.logic.routing import Floor
from gateway.core.logic.tiers import (
    Responders,
    could_decide,
    is_delegated,
    most_approvals_needed,
    responders_of_every_stage,
)
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError
from gateway.model.requests import Request
from gateway.model.routes import (
    PARENT_SUPERVISOR,
    Audience,
)
from gateway.model.settings import Config


def check_reachable(request: Request, ask: Ask, floor: Floor, config: Config) -> None:
    """Refuse an approval that too few owners could ever give, or a question for nobody."""
    if not request.rules.owners_only:
        _check_answerable(request, config)
        return
    needed, within_reach = most_approvals_needed(request), approvals_within_reach(request, config)
    if within_reach < needed:
        raise _out_of_reach(request, ask, floor, needed, within_reach)


def approvals_within_reach(request: Request, config: Config) -> int:
    approvers: set[str] = set()
    for index, stage in enumerate(request.rules.stages):
        responders = Responders(request, index)
        approvers.update(responders.approvers(config))
        if not (stage.lasts_ms or request.expires_at or responders.is_empty(config)):
            break  # time never runs out here, so the last resort is never asked
    if all(name.startswith("person:") for name in approvers):
        return len(approvers)
    # A webhook brings an approval only if there is still someone for it to vouch for.
    return min(len(approvers), sum(could_decide(request, each) for each in config.people))


def _check_answerable(request: Request, config: Config) -> None:
    """Refuse a request that reaches only advisers. One that reaches no one expires at once."""
    rules = request.rules
    key = config.key(rules.owner)
    if key and key.roles and rules.agent_path:  # a front end answers whatever the route
        return
    every_tier = responders_of_every_stage(request)
    if all(it.is_empty(config) for it in every_tier):
        return
    if any(_could_answer(it, config) for it in every_tier):
        return
    where = f" on the route {rules.route}" if rules.route else ""
    message = f"Nobody{where} may answer this, as it reaches only machines that may advise on it."
    raise InvalidInputError(f"{message} It needs a person.", param="route")


def _could_answer(responders: Responders, config: Config) -> bool:
    # Whose parent is asked is known only once a supervisor has passed the request on.
    asks_a_parent = (
        responders.stage.audience is Audience.PARENT or PARENT_SUPERVISOR in responders.stage.to
    )
    if asks_a_parent and not responders.request.rules.human_only:
        return True
    return responders.has_people(config) or bool(responders.voters())


def _out_of_reach(
    request: Request, ask: Ask, floor: Floor, needed: int, within_reach: int
) -> InvalidInputError:
    rules = request.rules
    of_tiers = max(stage.approvals_needed for stage in rules.stages)
    if rules.rule and of_tiers >= floor.count:
        floor = Floor(of_tiers, f"the rule {rules.rule}")
    causes: list[tuple[str | None, str]] = []  # the field that may be at fault, and its fix
    if (ask.approvals_needed or 1) > floor.count:
        causes.append(("approvalsNeeded", "ask for fewer"))
    if ask.not_by:
        causes.append(("notBy", "shut out fewer"))
    if floor.is_inherited:
        causes.append(("supersedes", "cancel that request and ask afresh"))
    if rules.routed_by_rule:
        causes.append((None, f"have the rule {rules.rule} name more people"))
    elif rules.route:
        causes.append(("route", "name more owners in the route's last tier"))
    else:
        causes.append(("route", "add an owner"))

    one, several = ("person", "people") if is_delegated(request) else ("owner", "owners")
    owners = f"1 {one}" if needed == 1 else f"{needed} {several}"
    why = f", as {floor.source} does" if floor.count == needed > 1 else ""
    who = f"only {within_reach}" if within_reach else "none"
    along = f" along the route {rules.route}" if rules.route else ""
    fixes = ", or ".join(fix for _, fix in causes).capitalize()
    message = f"This needs the approval of {owners}{why}, but {who} could give it{along}. {fixes}."
    return InvalidInputError(message, param=causes[0][0])
