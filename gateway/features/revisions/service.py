"""Replacing one of an asker's requests with a newer version, and working out what changed."""

import asyncio
from dataclasses import replace

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.decisions import apply_cancel
from gateway.core.logic.access import is_own, may_read
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.claims.service import record_superseded
from gateway.features.revisions.logic import revision_of
from gateway.model.actors import Actor, Asker
from gateway.model.errors import AlreadySupersededError, InvalidInputError
from gateway.model.requests import ClaimState, Request
from gateway.model.revisions import Revision


async def find_superseded(ctx: AppContext, asker: Asker, older_id: str | None) -> Request | None:
    """The request that an asker says it supersedes, if it may."""
    if older_id is None:
        return None
    older = await ctx.read(lambda tables: tables.requests.get(older_id))
    if older is None or not is_own(older, asker):
        message = f"supersedes must name one of your own requests, and {older_id!r} is not one."
        raise InvalidInputError(message, param="supersedes")
    if older.payload.intent:  # closing it would tell its chat that the work was abandoned
        message = "A clarification has no wording of yours to revise. Cancel it, or let it stand."
        raise InvalidInputError(message, param="supersedes")
    if older.context.gate:
        message = "A gate wrote that request, so it cannot be revised. Cancel it, and call again."
        raise InvalidInputError(message, param="supersedes")
    return older


async def as_revision(ctx: AppContext, request: Request, older: Request) -> Request:
    """Add what changed since `older`. What was asked never changes, so this takes no lock."""
    first = await ctx.read(lambda tables: _first_version(tables, older))
    revision = await asyncio.to_thread(revision_of, older, request, first)
    return _with_revision(request, revision)


def supersede_older(txn: Transaction, request: Request, asker: Asker) -> Request:
    """Close or void what this new request supersedes, if anything. Returns the new request."""
    revision = request.payload.revision
    if revision is None:
        return request
    older = lifecycle.lock_request(txn, revision.supersedes)
    if newer_id := older.follow_up.superseded_by:
        raise AlreadySupersededError(
            f"{older.id} is already superseded by {newer_id}. Supersede that one instead.",
            param="supersedes",
            detail={"supersededBy": newer_id},
        )
    if older.pending:
        older = apply_cancel(txn, older, asker, f"Superseded by {request.id}.")
    older = record_superseded(txn, older, asker, request.id)
    was_claimed = older.claim is not None and older.claim.state is ClaimState.CLAIMED
    grant_id = older.resolution.outcome.grant_id if older.resolution else None
    left_behind = {"already_claimed": was_claimed, "grant_id": grant_id}
    return _with_revision(request, revision.model_copy(update=left_behind))


async def readable_versions(ctx: AppContext, actor: Actor, request: Request) -> set[str]:
    """The ids of its first, older and newer versions, as far as this actor may read them."""
    revision = request.payload.revision
    first = revision.first if revision else None
    linked = (revision and revision.supersedes, first and first.hitl_id)
    ids = [it for it in (*linked, request.follow_up.superseded_by) if it]

    def read(tables: Tables) -> set[str]:
        return {it.id for it in map(tables.requests.get, ids) if it and may_read(it, actor)}

    return await ctx.read(read) if ids else set()


def _with_revision(request: Request, revision: Revision) -> Request:
    return replace(request, payload=request.payload.model_copy(update={"revision": revision}))


def _first_version(tables: Tables, older: Request) -> Request | None:
    """The request that began the chain. None if that is `older`, or if retention deleted it."""
    version: Request | None = older
    while version and (revision := version.payload.revision):
        earlier_id = revision.first.hitl_id if revision.first else revision.supersedes
        version = tables.requests.get(earlier_id)
    return None if version is older else version
