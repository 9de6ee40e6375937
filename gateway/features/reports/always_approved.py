"""Finding the classes of approval that people always approve, and an allowance for each."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from gateway.core.kinds.approval import approving_action
from gateway.core.logic.access import check_access
from gateway.features.grants.allowances import allowance_that_would_pass
from gateway.features.reports.model import AllowanceTerms, AlwaysApproved, ApprovalClass, Result
from gateway.features.reports.sql import Buckets
from gateway.features.rules.logic import facts_of
from gateway.infra import conditions
from gateway.infra.conditions import LONGEST_EXPRESSION, EvaluationError
from gateway.infra.db.base import Db
from gateway.model.actors import ALLOWANCE, PersonActor
from gateway.model.capabilities import KEY, ROLE
from gateway.model.grants import Holder
from gateway.model.requests import Request, Verb
from gateway.model.routes import OperatorRule
from gateway.model.settings import Config, Person

FEWEST_APPROVALS = 10
MOST_CLASSES = 20
_APPROVALS_FOR_AN_EXPIRY = 10


def always_approved(
    db: Db, buckets: Buckets, config: Config, owner: Person
) -> Iterator[AlwaysApproved]:
    """Those with the most approvals come first."""
    records = buckets.of_approvals().items()
    for approval_class, record in sorted(records, key=lambda it: -len(it[1].approved_seqs)):
        terms = _is_always_approved(record.results) and allowance_for(approval_class, config)
        if not terms:
            continue
        newest = list(buckets.requests(sorted(record.approved_seqs)[-FEWEST_APPROVALS:]))
        if not all(_would_pass(request, terms, config, owner) for request in newest):
            continue
        last, holder = newest[-1], Holder(approval_class.key, (terms.subject,))
        if allowance_that_would_pass(db, config, last, holder, facts_of(last, config)):
            continue
        yield AlwaysApproved(
            key=approval_class.key,
            role=approval_class.role,
            rule=approval_class.rule,
            call=approval_class.call,
            approved=record.results[Result.APPROVED],
            expired=record.results[Result.EXPIRED],
            hitl_id=last.id,
            allowance=terms,
        )


def class_of(request: Request) -> ApprovalClass:
    context, call = request.context, request.payload.call
    role = context.role if context.agent_name else None
    return ApprovalClass(request.rules.owner, role, request.rules.rule, call.name if call else None)


def allowance_for(approval_class: ApprovalClass, config: Config) -> AllowanceTerms | None:
    """Terms that match this class and no more. None if no such terms can be written."""
    key, role = approval_class.key, approval_class.role
    under_its_rule = _tests_of_rule(approval_class.rule, config)
    if under_its_rule is None or config.key(key) is None:
        return None
    tests = [f"call.name == {_quoted(approval_class.call or '')}"]
    if role:
        tests.append('agent != ""')  # the key itself may have the same role
    when = " && ".join([*tests, *under_its_rule])
    if len(when) > LONGEST_EXPRESSION:
        return None
    if role:
        return AllowanceTerms(subject=f"{ROLE}:{role}", key=key, when=when)
    return AllowanceTerms(subject=f"{KEY}:{key}", when=when)


def _is_always_approved(results: Counter[Result]) -> bool:
    approved = results[Result.APPROVED]
    if results[Result.DENIED] or results[Result.ANSWERED]:
        return False
    return approved >= max(FEWEST_APPROVALS, results[Result.EXPIRED] * _APPROVALS_FOR_AN_EXPIRY)


def _would_pass(request: Request, terms: AllowanceTerms, config: Config, owner: Person) -> bool:
    if approving_action(request.payload.actions or ()) is None:
        return False
    if check_access(request, PersonActor(owner, ALLOWANCE), Verb.APPROVE) is not None:
        return False
    try:
        return conditions.holds(terms.when, facts_of(request, config))
    except EvaluationError:
        return False


def _tests_of_rule(name: str | None, config: Config) -> list[str] | None:
    """An allowance overrides any rule's approvers, so it must leave out what earlier rules take."""
    own = [rule for rule in config.rules if rule.name == name]
    if name and not own:
        return None
    earlier = takewhile(lambda rule: rule.name != name, config.rules)
    left_out = [rule for rule in earlier if _could_be_overridden(rule)]
    # A rule sees the risk before its own floor, and an allowance sees it after.
    if any(rule.risk and "risk" in rule.when for rule in left_out):
        return None
    return [*map(_bracketed, own), *(f"!{_bracketed(rule)}" for rule in left_out)]


def _could_be_overridden(rule: OperatorRule) -> bool:
    is_dangerous = rule.risk is not None and rule.risk.is_dangerous
    return not (rule.deny or rule.approvals_needed > 1 or is_dangerous)


def _bracketed(rule: OperatorRule) -> str:
    end_of_comment = "\n" if "//" in rule.when else ""
    return f"({rule.when.strip()}{end_of_comment})"


def _quoted(text: str) -> str:
    """The asker chose this text, so all but plain ASCII is escaped, and nothing in it can hide."""
    escaped = text.encode("unicode_escape").decode().replace('"', '\\"')
    return f'"{escaped}"'
