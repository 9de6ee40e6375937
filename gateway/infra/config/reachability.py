"""Warnings of routes and rules that can never approve.

They are not errors, as a file that removes someone must load even if it leaves too few.
"""

from collections.abc import Sequence

from gateway.infra.config.values import Value
from gateway.model.routes import ADDRESSEE, DEFAULT_ROUTE, ONLY_TIER, OperatorRule, Stage
from gateway.model.settings import Config, Person


def warn_of_too_few_approvers(routes: Value, rules: Value, config: Config) -> None:
    named_by_rules = {rule.route for rule in config.rules}
    for name, value in routes.entries().items():
        is_the_askers_too = name == DEFAULT_ROUTE or name not in named_by_rules
        if is_the_askers_too and (warning := _about_route(name, config)):
            value.warn(warning)
    for rule, value in zip(config.rules, rules.items(), strict=True):
        if not rule.deny and (warning := _about_rule(rule, config)):
            value.warn(warning)


def _about_route(name: str, config: Config) -> str | None:
    tiers = config.routes[name]
    needed, owners = _needed(tiers), _approvers(tiers, config, owners_only=True)
    is_for_machines = needed == 1 and not any(tier.people for tier in tiers)
    if owners >= needed or is_for_machines:
        return None
    fix = f"Name {_count(needed - owners, 'more owner', 'more owners')} in it"
    if _approvers(tiers, config, owners_only=False) >= needed:
        fix += f", or add a rule with `route: {name}`, which lets the people in it approve"
    elif needed > 1:
        fix += ", or lower approvalsNeeded"
    shortfall = f"it needs {_count(needed, 'owner', 'owners')} and asks {owners or 'none'}"
    return f"The route {name} can never approve, as {shortfall}. {fix}."


def _about_rule(rule: OperatorRule, config: Config) -> str | None:
    if rule.tiers:
        needed, found = _needed(rule.tiers), _approvers(rule.tiers, config, owners_only=False)
        groups = dict.fromkeys(f"group:{it}" for tier in rule.tiers for it in tier.named("group"))
        where = " or ".join(groups) or (f"the route {rule.route}" if rule.route else "its `to`")
        fix = f"Add {_count(needed - found, 'person', 'people')} to {where}"
        wanted = _count(needed, "person", "people")
    else:
        tiers = config.routes.get(DEFAULT_ROUTE, (ONLY_TIER,))
        needed, found = rule.approvals_needed, _approvers(tiers, config, owners_only=True)
        fix = f"Add {_count(needed - found, 'owner', 'owners')}, or give the rule a `to`"
        wanted = _count(needed, "owner", "owners")
    if found >= needed:
        return None
    shortfall = f"it needs {wanted} and asks {found or 'none'}"
    return f"The rule {rule.name} can never approve, as {shortfall}. {fix}."


def _needed(tiers: Sequence[Stage]) -> int:
    return max((tier.approvals_needed for tier in tiers), default=0)


def _approvers(tiers: Sequence[Stage], config: Config, owners_only: bool) -> int:
    """Approvals carry over from tier to tier, so a count may rest on other tiers' people."""
    to = {target for tier in tiers for target in tier.to}
    named = {
        person.name for person in _could_be_named(to, config) if person.owner or not owners_only
    }
    owners = {person.name for person in config.people if person.owner}
    if ADDRESSEE in to:
        return len(named | owners)
    webhooks = {webhook for tier in tiers for webhook in tier.vouching_for_anyone}
    return min(len(named) + len(webhooks), len(named | owners))  # each webhook brings one owner


def _could_be_named(to: set[str], config: Config) -> list[Person]:
    """Only its platform knows who is in a followed group, so anyone with an account might be."""
    followed = config.followed_groups
    platforms = {followed[name].platform for name in followed if f"group:{name}" in to}
    may_join = [person for person in config.people if not platforms.isdisjoint(person.accounts)]
    return [*config.named_by(to), *may_join]


def _count(number: int, one: str, several: str) -> str:
    return f"{number} {one if number == 1 else several}"
