"""Opening a request. It is prepared outside any transaction, and then stored in one.

The order of the steps in `store_request` is the order of its locks: the asking agent's tree, the
request that is superseded, grants, the run, the key's count of pending requests, allowances, and
attachments.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.kinds import KINDS
from gateway.core.logic import resolutions
from gateway.core.logic.access import as_asker
from gateway.core.logic.limits import TreeUsage, check_tree_usage, role_chain
from gateway.core.sql.requests import Idempotency
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.agents.parent_first import skip_hold_if_parent_ended
from gateway.features.agents.reading import agent_behind
from gateway.features.agents.service import check_still_running
from gateway.features.agents.sql import Agents
from gateway.features.attachments.service import keep_attachments, with_attachments
from gateway.features.clarifications.service import reason_to_waive
from gateway.features.grants.allowances import AllowedAnswer, spend_allowance
from gateway.features.grants.logic import holder_of, with_policy_risk
from gateway.features.grants.service import refuse_ended_run
from gateway.features.grants.spending import remembered_answer, spend_if_granted
from gateway.features.grants.sql import Grants
from gateway.features.revisions.service import as_revision, find_superseded, supersede_older
from gateway.features.rules.logic import facts_as_sent
from gateway.flows.answer_request import apply_answer
from gateway.flows.prepare_request import prepare_request
from gateway.model.actors import Actor, Agent, AgentActor, Asker, is_model
from gateway.model.asks import Ask
from gateway.model.errors import (
    IdempotencyConflictError,
    InvalidInputError,
    RateLimitedError,
    RuleError,
)
from gateway.model.grants import Holder
from gateway.model.requests import CLAIMABLE_KIND, Request, Status
from gateway.model.settings import Key

_TryAllowances = Callable[[Request], AllowedAnswer | None]


@dataclass(frozen=True, slots=True)
class Opened:
    request: Request
    created: bool  # False for a repeat under one idempotency key


@dataclass(frozen=True, slots=True)
class SentApproval:
    """What allowances judge: an approval before it was redacted, and whose grants it may use."""

    ask: Ask
    holder: Holder


async def open_request(
    ctx: AppContext, actor: Actor, ask: Ask, idempotency_key: str | None = None
) -> Opened:
    asker = as_asker(actor)
    older = await find_superseded(ctx, asker, ask.supersedes)
    agent = await agent_behind(ctx, asker, ask.agent_id)
    run = ctx.heavy.runner_for(ask, asker)
    idempotency = await run(partial(_idempotency, ctx, asker, ask, idempotency_key))
    try:
        request = await run(partial(prepare_request, ctx, asker, agent, ask, older))
    except (RuleError, InvalidInputError):
        # The rules or the people may have changed since this was first sent.
        if earlier := await _opened_before(ctx, asker, idempotency):
            return Opened(earlier, created=False)
        raise
    if ask.attachments:
        request = await with_attachments(ctx, request, asker, ask.attachments, older)
    if older:
        request = await as_revision(ctx, request, older)
    sent = sent_approval(asker, agent, ask)
    return await ctx.write(lambda txn: store_request(txn, request, asker, idempotency, sent))


def store_request(
    txn: Transaction,
    request: Request,
    asker: Asker,
    idempotency: Idempotency | None,
    sent: SentApproval | None,
) -> Opened:
    """Store a prepared request, and put it to whoever must answer."""
    if request.rules.tree:
        Agents(txn.db).lock_tree(request.rules.tree)  # its limits are counted over all of it
    # A repeat gets its request back even if a new one would now be refused.
    if idempotency and (earlier := _repeated(txn, asker, idempotency)):
        return Opened(earlier, created=False)
    if isinstance(asker, AgentActor):
        check_still_running(txn, asker.agent)
    # Before the quotas, so that a revision can take the place of what it closes.
    request = supersede_older(txn, request, asker)
    # Before the quotas too, as this look-up then shares their round trip to the database.
    try_allowances = _look_up_allowances(txn, sent)
    _check_quotas(txn, request, asker)
    # The run, the parent and the capability policy may have changed since it was prepared.
    request = _with_starters_of_its_run(txn, request)
    request = skip_hold_if_parent_ended(txn, request)
    request = with_policy_risk(request, txn.brain.policy)
    request = _begin(txn, request, asker, idempotency, try_allowances)
    keep_attachments(txn, request)
    return Opened(request, created=True)


def fingerprint_of(ctx: AppContext, ask: Ask) -> str:
    fields = ask.model_dump(mode="json", exclude_unset=True)
    if ask.kind == CLAIMABLE_KIND:
        # Nothing acts on it, and a run that resumes may no longer have the model's words at hand.
        fields.pop("reason", None)
    body = json.dumps(fields, sort_keys=True)
    return ctx.cipher.digest("idempotency", body)


def sent_approval(asker: Asker, agent: Agent | None, ask: Ask) -> SentApproval | None:
    if ask.kind != CLAIMABLE_KIND:
        return None
    return SentApproval(ask, holder_of(asker, agent, ask.agent_id, ask.session_id, ask.run_id))


def _idempotency(ctx: AppContext, asker: Asker, ask: Ask, key: str | None) -> Idempotency | None:
    if key is None:
        return None
    ctx.redactor_for(asker).refuse_known({"Idempotency-Key": key})
    return Idempotency(key, fingerprint_of(ctx, ask))


async def _opened_before(
    ctx: AppContext, asker: Asker, idempotency: Idempotency | None
) -> Request | None:
    if idempotency is None:
        return None
    return await ctx.read(lambda tables: _repeated(tables, asker, idempotency))


def _repeated(tables: Tables, asker: Asker, idempotency: Idempotency) -> Request | None:
    found = tables.requests.by_idempotency_key(asker.name, idempotency.key)
    if found is None:
        return None
    earlier, fingerprint = found
    if fingerprint != idempotency.fingerprint:
        raise IdempotencyConflictError(
            "This Idempotency-Key was used with another body. Use a new key for a new request.",
            param="Idempotency-Key",
            detail={"hitlId": earlier.id},
        )
    return earlier


def _look_up_allowances(txn: Transaction, sent: SentApproval | None) -> _TryAllowances:
    """Return what spends one of the asker's allowances on the request, if one covers it."""
    if sent is None:
        return lambda request: None
    found = Grants(txn.db).allowances_later(sent.holder, txn.now)

    def try_allowances(request: Request) -> AllowedAnswer | None:
        if not (held := found()):
            return None
        rules = request.rules
        facts = facts_as_sent(sent.ask, request.context, rules.owner, rules.risk, txn.config)
        return spend_allowance(txn, request, held, facts)

    return try_allowances


def _check_quotas(txn: Transaction, request: Request, asker: Asker) -> None:
    """Count a new request against every limit on its asker, or raise. New limits go here."""
    rules = request.rules
    if rules.tree and is_model(asker):
        check_tree_usage(request.kind, role_chain(asker, txn.brain), _usage(txn, rules.tree))
    spend_if_granted(txn, asker, KINDS[request.kind].needs)
    # Lock the run before the key's count, as closing a request does.
    refuse_ended_run(txn, request.payload.scope, rules.owner)
    _count_one_more(txn, rules.owner, asker.key)


def _usage(txn: Transaction, tree: str) -> TreeUsage:
    tally = txn.requests.count_in_tree(tree)
    return TreeUsage(
        pending=sum(count for _, status, count in tally if status is Status.PENDING),
        questions=sum(count for kind, _, count in tally if not KINDS[kind].for_owners),
    )


def _count_one_more(txn: Transaction, owner: str, key: Key | None) -> None:
    most = key.max_pending if key else Key.max_pending
    if not txn.pending_counts.add_one(owner, most):
        raise RateLimitedError(
            f"This key has {most:,} pending requests, which is its maxPending. "
            "Wait for some to close, or withdraw them.",
            detail={"limit": "maxPending"},
        )


def _with_starters_of_its_run(txn: Transaction, request: Request) -> Request:
    """Once any request has named a supervisor as a run's starter, it answers none of that run."""
    rules, run_id = request.rules, request.context.run_id
    if run_id is None or not (rules.supervisors or rules.started_by):
        return request
    txn.runs.add_starters(rules.owner, run_id, rules.started_by)
    started_by = txn.runs.starters(rules.owner, run_id)
    return replace(request, rules=rules.model_copy(update={"started_by": started_by}))


def _begin(
    txn: Transaction,
    request: Request,
    asker: Asker,
    idempotency: Idempotency | None,
    try_allowances: _TryAllowances,
) -> Request:
    """Nobody is asked if a rule denies it, a clarification is waived, or a grant approves it."""
    if request.rules.denial:
        denial = resolutions.by_rule(request, txn.now)
        return lifecycle.waive(txn, request, asker, idempotency, None, denial)
    if reason := reason_to_waive(txn, request):
        fallback = resolutions.by_fallback(request, txn.now)
        return lifecycle.waive(txn, request, asker, idempotency, reason, fallback)
    if remembered := remembered_answer(txn, request):
        # It closes in this transaction, so its card is never sent.
        request = lifecycle.begin(txn, replace(request, stage=remembered.stage), asker, idempotency)
        return apply_answer(txn, request, remembered.actor, remembered.response)
    if allowed := try_allowances(request):
        request = lifecycle.begin_unannounced(txn, request, asker, idempotency)
        return apply_answer(txn, request, allowed.actor, allowed.response)
    return lifecycle.begin(txn, request, asker, idempotency)
