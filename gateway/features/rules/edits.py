"""Judging edited values by the rules again, so that 400 cannot be edited into 4,000 alone.

The values of a pending request are always ones that its present rule was chosen for. An edit that
falls under another rule takes the request there, and is kept whatever becomes of the approval that
came with it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gateway.core.logic import routing, tiers
from gateway.core.logic.access import check_access
from gateway.core.logic.reach import approvals_within_reach
from gateway.features.grants.logic import with_policy_risk
from gateway.features.rules.logic import facts_of, governing_rule
from gateway.features.rules.tracing import try_rules
from gateway.infra.conditions import Facts
from gateway.infra.text.redaction import REDACTED
from gateway.model.actors import Actor, PersonActor
from gateway.model.capabilities import Policy
from gateway.model.errors import EditRefusedError, InvalidInputError, RuleError
from gateway.model.requests import OwnRoute, OwnRules, Request, Verb
from gateway.model.risk import Risk, strictest
from gateway.model.routes import Move, OperatorRule, Stage
from gateway.model.settings import Config

# It keeps the place of a stage of an earlier rule, which has no more say.
_EMPTIED = Stage(pinned=True)


def rule_for_edit(
    request: Request, values: Mapping[str, Any], config: Config
) -> OperatorRule | None:
    """The rule that holds for these values. It raises if that denies them, or none can be found."""
    facts = facts_of(request, config, values)
    _refuse_if_a_secret_could_matter(facts, config)
    rule = governing_rule(facts, config)
    if rule and rule.deny:
        message = f"The rule {rule.name} denies these values: {rule.deny}"
        raise EditRefusedError(message, rule.name)
    return rule


def is_already_under(request: Request, rule: OperatorRule | None) -> bool:
    """A rule of the same name may ask for more than it did when the request was opened."""
    rules = request.rules
    if rule is None:
        return rules.rule is None
    is_the_same = (rule.name, bool(rule.tiers)) == (rules.rule, rules.routed_by_rule)
    has_its_count = rule.approvals_needed <= tiers.approvals_needed(request)
    return is_the_same and has_its_count and (rule.risk or Risk.SAFE).rank <= rules.risk.rank


def put_under(
    request: Request, rule: OperatorRule | None, editor: str, config: Config, policy: Policy
) -> Request:
    """The request at the stage where a fresh one under this rule would begin."""
    start = request.stage + 1
    so_far = request.votes_and_advice
    cleared = {"votes": (), "cleared": (*so_far.cleared, *so_far.votes)}
    request = replace(request, votes_and_advice=so_far.model_copy(update=cleared))
    request = with_policy_risk(_with_rules_of(request, rule, config), policy)
    request = routing.with_approvers_recalled(request, config)
    stage = tiers.first_stage_from(request, start, config)
    needed = tiers.most_approvals_needed(request)
    if stage is None or approvals_within_reach(request, config) < needed:
        approvals = "an approval" if needed == 1 else f"{needed} approvals"
        raise _refused(rule, f"need {approvals}, and too few people could give one.")
    stages = list(request.rules.stages)
    stages[stage] = stages[stage].model_copy(update={"moved": Move(by=editor, by_editing=True)})
    rules = request.rules.model_copy(update={"stages": tuple(stages)})
    return replace(request, rules=rules, stage=stage)


def may_still_approve(moved: Request, editor: Actor) -> bool:
    """Whether the new stage names the editor, and trusts any webhook that spoke for them."""
    stage = tiers.current_responders(moved).stage
    webhook = editor.vouched_by if isinstance(editor, PersonActor) else None
    if webhook and not (stage.vouches and webhook in stage.to):
        return False
    return check_access(moved, editor, Verb.APPROVE) is None


def _with_rules_of(request: Request, rule: OperatorRule | None, config: Config) -> Request:
    """The new rule's stages follow those that the request has been through."""
    rules, own = request.rules, _own_rules(request)
    if rule and rule.tiers:
        route, needed, written = rule.route, own.approvals_needed, rule.tiers
    else:
        own_route = own.under_floors if rule else own.with_no_rule
        route = own_route.route if own_route.route in config.routes else None
        needed, written = own_route.approvals_needed, config.routes[route] if route else ()
    last_resort = tiers.last_resort(request)
    has_lifetime = last_resort is not None and request.expires_at is not None
    try:
        stages = routing.lay_out_stages(
            tiers=written,
            hold_ms=0,
            last_resort=last_resort is not None,
            lifetime_ms=rules.stages[-1].lasts_ms if has_lifetime else None,
            keeps_to_its_tiers=True,
            approvals=rule.approvals_needed if rule else 1,
        )
    except InvalidInputError:
        raise _refused(rule, "take a route that is longer than this request may wait.") from None
    risk = strictest(own.risk, (rule and rule.risk) or own.risk)
    seen = rules.risk_before_rule or rules.risk
    changed = {
        "own": own,
        "rule": rule.name if rule else None,
        "condition_digest": rule.condition_digest if rule else None,
        "keep_ms": max(rules.keep_ms or 0, (rule and rule.keep_ms) or 0) or None,
        "routed_by_rule": bool(rule and rule.tiers),
        "rule_is_gone": False,
        "route": route,
        "stages": (*[_EMPTIED] * (request.stage + 1), *stages),
        "approvals_needed": needed,
        "risk": risk,
        "least_risk": None,
        "risk_before_rule": seen if seen.rank < risk.rank else None,
    }
    return replace(request, rules=rules.model_copy(update=changed))


def _own_rules(request: Request) -> OwnRules:
    """A request that has none stored was opened before there were rules, so all are its own."""
    rules = request.rules
    own_route = OwnRoute(route=rules.route, approvals_needed=rules.approvals_needed)
    return rules.own or OwnRules(
        risk=rules.least_risk or rules.risk,
        approvals_needed=rules.approvals_needed,
        with_no_rule=own_route,
        under_floors=own_route,
    )


def _refuse_if_a_secret_could_matter(facts: Facts, config: Config) -> None:
    """A new request is judged before it is redacted, but by now the hidden text is gone."""
    texts = (facts.title, facts.operation, facts.call_name, facts.tags, facts.metadata)
    if REDACTED not in str(texts):
        return
    for trial in try_rules(config.rules, facts):
        for name, value in trial.values.items():
            if REDACTED in str(value) and not name.startswith("call.arguments"):
                raise RuleError(trial.rule.name, f"part of its {name} was hidden as a secret")


def _refused(rule: OperatorRule | None, why: str) -> EditRefusedError:
    under = f"Under the rule {rule.name}, these" if rule else "These"
    return EditRefusedError(f"{under} values {why}", rule.name if rule else None)
