"""Reassigning a request."""

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.decisions import authorize
from gateway.core.transaction import Transaction
from gateway.features.reassignment.logic import (
    check_could_settle,
    is_repeat,
    targets_named,
    with_stage_for,
)
from gateway.features.reassignment.model import Reassignment
from gateway.model.actors import Actor
from gateway.model.events import StepType
from gateway.model.requests import Request, Verb
from gateway.model.routes import Move


async def reassign_request(
    ctx: AppContext, actor: Actor, request_id: str, order: Reassignment
) -> Request:
    return await ctx.write(
        lambda txn: _reassign(txn, lifecycle.lock_request(txn, request_id), actor, order)
    )


def _reassign(txn: Transaction, request: Request, actor: Actor, order: Reassignment) -> Request:
    authorize(txn, request, actor, Verb.REASSIGN)
    to = targets_named(order.to, txn.config)
    move = Move(by=actor.name, reason=(order.reason or "").strip() or None)
    if is_repeat(request, to, move):
        return request
    responders = with_stage_for(request, to, move)
    check_could_settle(responders, txn.config)
    txn.note(request, StepType.REASSIGNED, actor, to=list(to), note=move.reason)
    return lifecycle.reroute(txn, responders.request, responders.index)
