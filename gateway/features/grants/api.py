"""Routes for grants, and for ending the runs that some belong to."""

from typing import Annotated, Literal

from fastapi import Request, Response
from pydantic import Field

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body, validated
from gateway.core.http.openapi import Typed
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id, position
from gateway.features.grants import service
from gateway.features.grants.allowances import give_allowance
from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.brain import Brain
from gateway.model.capabilities import CapabilityName, Declaration, Subject
from gateway.model.errors import InvalidInputError
from gateway.model.grants import Extension, Grant, GrantQuery, GrantRow, GrantStatus, NewGrant
from gateway.model.json_model import JsonModel, Name, Remark


class Listing(JsonModel):
    status: Literal["live", "spent", "expired", "revoked", "ended", "all"] = "live"
    subject: Subject | None = None
    capability: CapabilityName | None = None
    cursor: str | None = None
    limit: Annotated[int, Field(ge=1, le=200)] = 50


class GrantPage(JsonModel):
    items: tuple[GrantRow, ...]
    next_cursor: str | None


class Declarations(JsonModel):
    capabilities: dict[str, Declaration]
    roles: dict[str, list[str]]


class Revocation(JsonModel):
    note: Remark | None = None


class RunEnding(JsonModel):
    key: Name | None = None


class RunEnded(JsonModel):
    run_id: str
    cancelled: tuple[str, ...]
    grants_ended: tuple[str, ...]


def add_grant_routes(api: Api, ctx: AppContext) -> None:

    @api.route(
        "GET /v1/grants",
        returns=GrantPage,
        query={
            "status": "live (the default), spent, expired, revoked, ended or all.",
            "subject": "Whom it is for.",
            "capability": "One that it gives.",
            "cursor": "The last page's nextCursor.",
            "limit": Typed("50 by default, 200 at most.", "integer"),
        },
    )
    async def list_grants(request: Request, actor: Actor) -> Response:
        """The grants that the caller may read, newest first."""
        listing = validated(Listing, dict(request.query_params), InvalidInputError)
        return reply(await grant_page(ctx, actor, listing))

    @api.route("GET /v1/grants/declarations", returns=Declarations)
    async def read_declarations(request: Request, actor: Actor) -> Response:
        """The capability policy, and what each role holds."""
        return reply(declarations_of(ctx.brain()))

    @api.route("GET /v1/grants/{id}", returns=GrantRow)
    async def read_grant(request: Request, actor: Actor) -> Response:
        """One grant, with its history."""
        return reply(grant_row(await service.find_grant(ctx, actor, path_id(request))))

    @api.route("POST /v1/grants", body=NewGrant, returns=GrantRow, status=201)
    async def give_grant(request: Request, actor: Actor) -> Response:
        """Give a grant that nobody asked for, or an allowance."""
        sent = await read_body(request, NewGrant)
        is_allowance = sent.when is not None or sent.budget is not None
        give = give_allowance if is_allowance else service.give_grant
        return reply(grant_row(await give(ctx, actor, sent)), 201)

    @api.route("POST /v1/grants/{id}/extend", body=Extension, returns=GrantRow)
    async def extend_grant(request: Request, actor: Actor) -> Response:
        """Add hours to its life, or calls to its limit."""
        extension = await read_body(request, Extension)
        extended = await service.extend_grant(ctx, actor, path_id(request), extension)
        return reply(grant_row(extended))

    @api.route("POST /v1/grants/{id}/revoke", body=Revocation, returns=GrantRow)
    async def revoke_grant(request: Request, actor: Actor) -> Response:
        """End it for good."""
        body = await read_body(request, Revocation)
        revoked = await service.revoke_grant(ctx, actor, path_id(request), body.note)
        return reply(grant_row(revoked))

    # A run's id is its key's to choose, and may hold slashes.
    @api.route("POST /v1/runs/{id:path}/end", body=RunEnding, returns=RunEnded)
    async def end_run(request: Request, actor: Actor) -> Response:
        """End the run's grants, and cancel its blocking requests."""
        run_id, body = path_id(request), await read_body(request, RunEnding)
        if not 0 < len(run_id) <= 200:
            raise InvalidInputError("A run's id has 1 to 200 characters.", param="id")
        ended = await service.end_run(ctx, actor, run_id, body.key)
        return reply(RunEnded(run_id=run_id, cancelled=ended.cancelled, grants_ended=ended.grants))


def declarations_of(brain: Brain) -> Declarations:
    roles = {name: sorted(role.capabilities) for name, role in brain.roles.items()}
    return Declarations(capabilities=dict(brain.policy.declared), roles=roles)


async def grant_page(ctx: AppContext, actor: Actor, listing: Listing) -> GrantPage:
    query = GrantQuery(
        status=None if listing.status == "all" else GrantStatus(listing.status),
        subject=listing.subject,
        capability=listing.capability,
        before=position(listing.cursor, "cursor"),
        limit=listing.limit,
    )
    grants, before = await service.page_of_grants(ctx, actor, query)
    cursor = None if before is None else str(before)
    return GrantPage(items=tuple(map(grant_row, grants)), next_cursor=cursor)


def grant_row(grant: Grant) -> GrantRow:
    return GrantRow(
        grant_id=grant.id,
        subject=grant.subject,
        key=grant.key,
        capabilities=grant.capabilities,
        allows=grant.allows,
        when=grant.allowance.when if grant.allowance else None,
        budget=grant.budget_row,
        status=grant.status(clock.now()),
        created_at=grant.history[0].at,
        granted_by=grant.given.by,
        expires_at=grant.expires_at,
        max_calls=grant.max_calls,
        calls=grant.calls,
        hitl_id=grant.request_id,
        history=grant.history,
    )
