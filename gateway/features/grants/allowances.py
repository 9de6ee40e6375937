"""Allowances: giving one, finding one that passes a new request, and ending those that lapse."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from gateway.core.context import AppContext
from gateway.core.kinds.approval import approving_action
from gateway.core.logic.access import check_access
from gateway.core.transaction import Transaction
from gateway.features.grants.logic import check_may_govern, ended_grant
from gateway.features.grants.service import store_grant
from gateway.features.grants.sql import Grants, Spendings
from gateway.infra import conditions
from gateway.infra.conditions import EvaluationError, ExpressionError, Facts
from gateway.infra.db.base import Db
from gateway.model import clock
from gateway.model.actors import ALLOWANCE, Actor, PersonActor
from gateway.model.allowances import Allowance, as_decimal
from gateway.model.capabilities import RUN, subject_name
from gateway.model.errors import InvalidInputError
from gateway.model.grants import Grant, GrantStatus, Holder, NewGrant
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response
from gateway.model.settings import Config


@dataclass(frozen=True, slots=True)
class AllowedAnswer:
    actor: PersonActor  # the owner who gave the allowance
    response: Response


# Giving an allowance


async def give_allowance(ctx: AppContext, actor: Actor, sent: NewGrant) -> Grant:
    check_may_govern(actor, sent.subject)
    allowance = await asyncio.to_thread(_checked_allowance, sent)
    return await store_grant(ctx, actor, sent, allowance)


def _checked_allowance(sent: NewGrant) -> Allowance:
    if sent.capabilities:
        message = "Give capabilities for a grant, or when and a budget for an allowance, not both."
        raise InvalidInputError(message, param="capabilities")
    if sent.when is None:
        message = 'An allowance needs when, a condition such as call.name == "refund".'
        raise InvalidInputError(message, param="when")
    if subject_name(sent.subject, RUN):
        message = "A run's grant cannot be revoked, so an allowance cannot be for a run."
        raise InvalidInputError(message, param="subject")
    _check_expression(conditions.check_condition, sent.when, "when")
    if sent.budget:
        _check_expression(conditions.check_amount, sent.budget.sum, "budget.sum")
    return Allowance(when=sent.when, budget=sent.budget)


def _check_expression(check: Callable[[str], None], source: str, param: str) -> None:
    try:
        check(source)
    except ExpressionError as error:
        raise InvalidInputError(
            f"{param} has a mistake at line {error.line}, column {error.column}. {error.message}",
            param=param,
            detail={"line": error.line, "column": error.column},
        ) from None


# Passing a request


def spend_allowance(
    txn: Transaction, request: Request, held: Sequence[str], facts: Facts
) -> AllowedAnswer | None:
    """Spend the oldest of the allowances `held` that covers this new request and has room for it.

    All transactions lock them in that order, so they cannot deadlock.
    """
    for grant, answer, cost in _covering(txn.db, txn.config, request, held, facts):
        if _spend(txn, grant.id, cost):
            return answer
    return None


def allowance_that_would_pass(
    db: Db, config: Config, request: Request, holder: Holder, facts: Facts
) -> Grant | None:
    """The one that `spend_allowance` would spend at this moment. It only reads."""
    now = clock.now()
    held = Grants(db).allowances_later(holder, now)()
    covering = _covering(db, config, request, held, facts)
    return next((grant for grant, _, cost in covering if _has_room(db, grant, cost, now)), None)


def _covering(
    db: Db, config: Config, request: Request, held: Sequence[str], facts: Facts
) -> Iterator[tuple[Grant, AllowedAnswer, Decimal]]:
    """Each allowance that covers the request, with its answer and the cost, the oldest first."""
    action = approving_action(request.payload.actions or ())
    if action is None:
        return
    for grant in Grants(db).oldest_first(held):
        giver = config.listed(grant.given.by or "")
        if giver is None or grant.allowance is None:
            continue
        actor = PersonActor(giver, ALLOWANCE, grant_id=grant.id)
        if check_access(request, actor, Verb.APPROVE) is not None:
            continue
        cost = _cost_under(grant.allowance, facts)
        if cost is not None:
            yield grant, AllowedAnswer(actor, Response(action_id=action.id)), cost


def _cost_under(allowance: Allowance, facts: Facts) -> Decimal | None:
    """What the request would take from the budget, or None if the allowance does not match it."""
    try:
        if not conditions.holds(allowance.when, facts):
            return None
        amount = conditions.amount(allowance.budget.sum, facts) if allowance.budget else 0
    except EvaluationError:
        return None
    return as_decimal(amount) if amount >= 0 else None


def _spend(txn: Transaction, grant_id: str, cost: Decimal) -> bool:
    """The lock on the grant's row lets one transaction at a time read its budget and add to it."""
    grants, spendings = Grants(txn.db), Spendings(txn.db)
    grant = grants.get(grant_id, lock=True)
    txn.now = clock.now()  # waiting for the lock took time
    if grant is None or not _has_room(txn.db, grant, cost, txn.now):
        return False
    if budget := grant.budget:
        spendings.add(grant.id, grant.calls + 1, cost, txn.now, budget.counts_since(txn.now))
    return grants.spend(grant.id)


def _has_room(db: Db, grant: Grant, cost: Decimal, now: datetime) -> bool:
    if grant.status(now) is not GrantStatus.LIVE:
        return False
    if grant.budget is None:
        return True
    spent = Spendings(db).total_since(grant.id, grant.budget.counts_since(now))
    return cost <= grant.budget.left_after(spent)


# Lapsing


async def end_allowances_of_former_owners(ctx: AppContext) -> None:
    """They pass nothing as it is. This makes them read as ended, and keeps them from returning."""

    def end(txn: Transaction) -> None:
        grants = Grants(txn.db)
        for found in grants.unstopped_allowances():
            if _is_owner(found.given.by, txn.config):
                continue
            grant = grants.get(found.id, lock=True)
            if grant and not grant.stopped:
                why = f"{grant.given.by}, who gave it, is no longer an owner."
                grants.save(ended_grant(grant, None, txn.now, note=why))

    await ctx.write(end)


def _is_owner(name: str | None, config: Config) -> bool:
    person = config.listed(name or "")
    return person is not None and person.owner
