"""A waiting request's rule, tiers and supervisors, as the config has them by now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from gateway.core.logic.routing import (
    covering_supervisors,
    last_resort_approvers,
    with_approvers_recalled,
)
from gateway.model.requests import Request, Rules
from gateway.model.routes import (
    OWNERS,
    Audience,
    Stage,
)
from gateway.model.settings import Config


def with_renamed_rule(request: Request, config: Config) -> Request:
    """Once its rule's name is gone, a rule with the same condition is taken to be that rule."""
    rules = request.rules
    if rules.rule is None:
        return request
    alike = (it for it in config.rules if it.condition_digest == rules.condition_digest)
    rule = config.rule(rules.rule) or next(alike, None)
    if rule is None:
        return request
    current = {"rule": rule.name, "condition_digest": rule.condition_digest}
    return replace(request, rules=rules.model_copy(update=current))


def with_current_supervisors(request: Request, config: Config) -> Request:
    """None is added, as it could be the one that started the run, under a new name."""
    rules, context = request.rules, request.context
    if rules.human_only or not rules.supervisors:
        return request
    covering = covering_supervisors(context.session_id, context.run_id, rules.risk, config)
    by_name = {it.name: it for it in covering}
    current = tuple(
        by_name.get(it.name) or it.model_copy(update={"may_decide": False})
        for it in rules.supervisors
    )
    return replace(request, rules=rules.model_copy(update={"supervisors": current}))


def with_current_tiers(request: Request, config: Config) -> Request:
    """A waiting request is put to whomever its rule or route names now. No count goes down."""
    rules = request.rules
    written = _tiers_as_written(rules, config)
    if written is None:
        return request
    if rules.routed_by_rule:
        # If its rule is gone, so is the right that the rule gave, and the owners decide.
        rules = rules.model_copy(update={"rule_is_gone": not written})
        written = written or (Stage(to=(OWNERS,)),)
    stages = list(rules.stages)
    own = [n for n, it in enumerate(stages) if it.audience is Audience.TIER and not it.pinned]
    for index, tier in zip(own, _counterparts([stages[n] for n in own], written), strict=True):
        needed = max(stages[index].approvals_needed, tier.approvals_needed)
        kept = {"lasts_ms": stages[index].lasts_ms, "moved": stages[index].moved}
        stages[index] = tier.model_copy(update={**kept, "approvals_needed": needed})
    for index, stage in enumerate(stages):
        if stage.audience is Audience.LAST_RESORT and (rules.owners_only or rules.routed_by_rule):
            stages[index] = stage.model_copy(update={"to": last_resort_approvers(written, None)})
    current = replace(request, rules=rules.model_copy(update={"stages": tuple(stages)}))
    return with_approvers_recalled(current, config)


def _counterparts(own: Sequence[Stage], written: Sequence[Stage]) -> Iterator[Stage]:
    """The config's tier for each of a request's own. It keeps as many as it was opened with."""
    if len(own) == len(written):
        yield from written
        return
    for position, stage in enumerate(own):
        named = set(stage.to).difference(stage.recalled)
        onward = written[position:] or written[-1:]
        unchanged = (it for it in (*onward, *written) if set(it.to) == named)
        alike = (it for it in onward if bool(it.people) == bool(stage.people))
        yield next(chain(unchanged, alike, onward))


def _tiers_as_written(rules: Rules, config: Config) -> tuple[Stage, ...] | None:
    if rules.routed_by_rule:
        rule = config.rule(rules.rule or "")
        return rule.tiers if rule else ()
    return config.routes.get(rules.route or "")
