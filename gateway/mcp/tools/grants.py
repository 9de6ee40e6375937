"""Tools that read grants, and change them for a model that may govern."""

from gateway.api.grants import Listing, Revocation, declarations_of, grant_page, grant_row
from gateway.mcp.arguments import AboutGrant, Json
from gateway.mcp.caller import Caller
from gateway.mcp.results import labelled
from gateway.mcp.tool import anyone, tool
from gateway.model.grants import Extension, Grant, NewGrant
from gateway.services.grants.governing import Governing


@tool(Caller.may_read_grants, reads_only=True)
async def grant_list(caller: Caller, listing: Listing) -> Json:
    page = await grant_page(Governing(caller.core), caller.actor, listing)
    return labelled(caller, page.to_json())


@tool(Caller.may_read_grants, reads_only=True)
async def grant_get(caller: Caller, about: AboutGrant) -> Json:
    return _result(caller, await Governing(caller.core).get(caller.actor, about.grant_id))


@tool(anyone, reads_only=True)
async def grant_list_declarations(caller: Caller) -> Json:
    return declarations_of(caller.core.brain()).to_json()


@tool(Caller.may_give_grants)
async def grant_create(caller: Caller, grant: NewGrant) -> Json:
    return _result(caller, await Governing(caller.core).give(caller.actor, grant))


@tool(Caller.may_give_grants)
async def grant_extend(caller: Caller, about: AboutGrant, extension: Extension) -> Json:
    governing = Governing(caller.core)
    return _result(caller, await governing.extend(caller.actor, about.grant_id, extension))


@tool(Caller.may_revoke_grants, repeatable=True)
async def grant_revoke(caller: Caller, about: AboutGrant, revocation: Revocation) -> Json:
    governing = Governing(caller.core)
    return _result(caller, await governing.revoke(caller.actor, about.grant_id, revocation.note))


def _result(caller: Caller, grant: Grant) -> Json:
    """Its history holds the notes of whoever changed it."""
    return labelled(caller, grant_row(grant).to_json())


TOOLS = (grant_list, grant_get, grant_list_declarations, grant_create, grant_extend, grant_revoke)
