"""A new request's route: choosing it, and laying out its stages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gateway.core.kinds import KINDS
from gateway.core.logic.access import Refusal
from gateway.core.logic.tiers import (
    approvals_needed,
    most_approvals_needed,
    responders_of_every_stage,
)
from gateway.model.asks import Ask
from gateway.model.brain import Role
from gateway.model.errors import ForbiddenError, InvalidInputError
from gateway.model.requests import CLAIMABLE_KIND, Request, Rules, SupervisorScope
from gateway.model.risk import Risk
from gateway.model.routes import (
    DEFAULT_ROUTE,
    ONLY_TIER,
    OWNERS,
    Audience,
    Stage,
)
from gateway.model.settings import Config, Key


@dataclass(frozen=True, slots=True)
class Floor:
    """The fewest approvals that a request may need, and what says so."""

    count: int = 1
    source: str = ""
    is_inherited: bool = False  # from the request that a revision supersedes


@dataclass(frozen=True, slots=True)
class RouteChoice:
    """Whom a new request is put to. With no tiers, that is the owners and the addressee."""

    route: str | None
    tiers: tuple[Stage, ...]
    floor: Floor


def choose_route(
    wanted: str | None, roles: Iterable[Role], key: Key | None, config: Config
) -> str | None:
    """`roles` are the asker's own and then its ancestors', nearest first."""
    allowed = key.routes if key and key.routes else None
    if wanted is None:
        by_role = next((role.asking.route for role in roles if role.asking.route), None)
        if allowed:  # a key picks its agents' roles, so a role is no way round its limit
            return by_role if by_role in allowed else allowed[0]
        if by_role and by_role not in config.routes:
            raise InvalidInputError(
                f"This asker's role names the route {by_role}, which the config has lost. "
                "The operator must mend the role's file or the config."
            )
        return by_role or (DEFAULT_ROUTE if DEFAULT_ROUTE in config.routes else None)
    if wanted not in config.routes:
        known = ", ".join(allowed or config.routes) or "there are none"
        raise InvalidInputError(f"route must name one of the config's ({known}).", param="route")
    if allowed and wanted not in allowed:
        raise ForbiddenError(
            f"This key may use only the routes {', '.join(allowed)}.", Refusal.SCOPE
        )
    return wanted


def route_to_keep(ask: Ask, older: Request | None, config: Config) -> str | None:
    """A revision stays on the older request's route, as no route is known to be stricter."""
    route = older.rules.route if older and not older.rules.routed_by_rule else None
    if route and ask.route not in (None, route):
        message = f"A revision keeps the route {route} of what it supersedes. Leave route out."
        raise InvalidInputError(message, param="route")
    if route and route not in config.routes:
        message = f"The config has lost that request's route, {route}. Cancel it, and ask afresh."
        raise InvalidInputError(message, param="supersedes")
    return route


def routes_that_bind(
    route: str | None, chosen: str | None, roles: Sequence[Role], key: Key | None
) -> set[str]:
    """The other routes whose approval counts the asker must still meet. The root's role is last."""
    of_roles = {role.asking.route for role in roles if role.asking.route}
    if key and key.routes:  # the operator has said which routes this key may use
        binding = set() if chosen else of_roles.intersection(key.routes)
    elif key is None and roles and roles[-1].asking.route:  # a hook's or a bot's agent
        binding = of_roles
    else:
        binding = {DEFAULT_ROUTE, *of_roles}
    return {name for name in binding if name != route}


def floor_of(binding: set[str], older: Request | None, config: Config) -> Floor:
    """The highest count among the binding routes and the request that this one supersedes."""
    floors = [Floor()]
    for name in sorted(binding.intersection(config.routes)):
        count = max(tier.approvals_needed for tier in config.routes[name])
        floors.append(Floor(count, f"the route {name}"))
    if older:
        source = "the request that it supersedes"
        floors.append(Floor(approvals_needed(older), source, is_inherited=True))
    return max(floors, key=lambda floor: floor.count)


def lay_out_stages(
    tiers: Sequence[Stage],
    hold_ms: int,
    last_resort: bool,
    lifetime_ms: int | None,
    keeps_to_its_tiers: bool,
    approvals: int,
) -> tuple[Stage, ...]:
    """The last resort is the owners or, with `keeps_to_its_tiers`, all whom the tiers name."""
    stages = [tier.needing_at_least(approvals) for tier in tiers or (ONLY_TIER,)]
    if last_resort:
        is_bound = tiers and keeps_to_its_tiers
        to = last_resort_approvers(tiers, lifetime_ms) if is_bound else (OWNERS,)
        # With no deadline of its own, a request lives as long as its tiers do.
        lifetime_ms = lifetime_ms or sum(stage.lasts_ms or 0 for stage in stages) or None
        stages.append(Stage(audience=Audience.LAST_RESORT, to=to, lasts_ms=lifetime_ms))
    if hold_ms:
        stages.insert(0, Stage(audience=Audience.PARENT, lasts_ms=hold_ms))
    return tuple(stages)


def covering_supervisors(
    session_id: str | None, run_id: str | None, risk: Risk, config: Config
) -> tuple[SupervisorScope, ...]:
    return tuple(
        SupervisorScope(
            name=key.name, parent=scope.parent, may_decide=risk.rank <= scope.max_risk.rank
        )
        for key in config.keys
        if (scope := key.supervisor) and scope.covers(run_id) and key.reaches(session_id)
    )


def no_laxer_than(older: Request, rules: Rules, kind: str) -> Rules:
    """A revision's rules, with the older request's exclusions and its claim window kept."""
    if (needed := most_approvals_needed(older)) > 1 and not KINDS[kind].for_owners:
        raise InvalidInputError(
            f"{older.id} needs {needed} approvals, so its revision must be an approval.",
            param="kind",
        )
    before = older.rules
    windows = (rules.claim_within_ms, before.claim_within_ms) if kind == CLAIMABLE_KIND else ()
    credentials = (*before.not_by_credentials, *rules.not_by_credentials)
    kept = {
        "not_by_credentials": tuple(dict.fromkeys(credentials)),
        "not_by": tuple(dict.fromkeys((*before.not_by, *rules.not_by))),
        "not_by_aliases": tuple(dict.fromkeys((*before.not_by_aliases, *rules.not_by_aliases))),
        "started_by": tuple(dict.fromkeys((*before.started_by, *rules.started_by))),
        "claim_within_ms": min(filter(None, windows), default=None),
    }
    return rules.model_copy(update=kept)


def with_approvers_recalled(request: Request, config: Config) -> Request:
    """A last tier that has too few approvers of its own also asks those of the tiers before it.

    It does so even for those who have approved by then, as an edit may clear their approvals.
    """
    rules = request.rules
    if not rules.owners_only or not rules.is_routed or len(rules.stages) == 1:
        return request
    every_tier = responders_of_every_stage(request)
    tiers = [
        it for it in every_tier if it.stage.audience is Audience.TIER and not it.is_empty(config)
    ]
    if not tiers:
        return request
    *earlier, last = tiers
    own = last.approvers(config)
    only_advises = not own and last.stage.lasts_ms is not None
    present = len(last.present(config)) + len(last.stage.vouching_for_anyone)
    if only_advises or last.stage.pinned or present >= approvals_needed(request, last.index):
        return request
    others = (
        name for responders in earlier for name in responders.approvers(config) if name not in own
    )
    recalled = tuple(dict.fromkeys(others))
    to = tuple(dict.fromkeys((*last.stage.to, *recalled)))
    stages = list(rules.stages)
    stages[last.index] = last.stage.model_copy(update={"to": to, "recalled": recalled})
    return replace(request, rules=rules.model_copy(update={"stages": tuple(stages)}))


def last_resort_approvers(tiers: Sequence[Stage], lifetime_ms: int | None) -> tuple[str, ...]:
    """The asker sets the deadline, so the deadline must reach no owner before the route would."""
    to: list[str] = []
    starts_ms = 0
    for tier in tiers:
        named = [OWNERS] if tier.vouching_for_anyone else tier.people
        added = [] if OWNERS in to else [name for name in named if name not in to]
        if to and added and lifetime_ms and lifetime_ms < starts_ms:
            raise InvalidInputError(
                "Escalating this soon would cut short the tiers of its route. Give expiresInMs "
                f"at least {starts_ms}, or leave onTimeout out.",
                param="expiresInMs",
            )
        to += added
        starts_ms += tier.lasts_ms or 0
    return (OWNERS,) if OWNERS in to or not to else tuple(to)
