"""Tools that read and answer requests, work with sub-agents, and manage grants."""

import json
from collections.abc import Iterator

from gateway.core.decisions import cancel_request, escalate_request
from gateway.core.logic.access import as_asker
from gateway.core.logic.limits import fields_open_to
from gateway.core.logic.views import reader_of, row_of
from gateway.core.reading import read_full_row
from gateway.features.agents.api import ParentEscalation, Registered, agent_row
from gateway.features.agents.logic import CHILD_FIELDS_FOR_MODELS
from gateway.features.agents.parent_first import release_as_parent
from gateway.features.agents.reading import watch_agent
from gateway.features.agents.service import register_agent
from gateway.features.comments.model import NewComment
from gateway.features.comments.service import comment_on_request
from gateway.features.grants.api import Listing, Revocation, declarations_of, grant_page, grant_row
from gateway.features.grants.service import extend_grant, find_grant, give_grant, revoke_grant
from gateway.features.queue.logic import PARAMETERS, Parameter, parse_query
from gateway.features.queue.service import read_page_of_rows
from gateway.flows.answer_in_bulk import BulkOrder, answer_in_bulk
from gateway.flows.answer_request import answer_as_parent, answer_request
from gateway.frontends.api.decisions import Cancellation, ParentAnswer
from gateway.frontends.mcp.arguments import (
    AboutAgent,
    AboutGrant,
    AboutRequest,
    Json,
    Wait,
    object_schema,
)
from gateway.frontends.mcp.results import (
    inbox_url,
    is_for_its_person,
    outcome_result,
    request_result,
    result_after_waiting,
    rows_result,
    with_data_notice,
)
from gateway.frontends.mcp.tool import Caller, Tool, anyone, tool
from gateway.model.actors import NewAgent
from gateway.model.errors import InvalidInputError
from gateway.model.grants import Extension, Grant, GrantOfCapabilities
from gateway.model.responses import Handover, Response

# Requests


@tool(anyone, reads_only=True)
async def hitl_wait(caller: Caller, about: AboutRequest, wait: Wait) -> Json:
    return await result_after_waiting(caller, about.hitl_id, wait.wait)


@tool(anyone, reads_only=True)
async def hitl_get(caller: Caller, about: AboutRequest) -> Json:
    return await outcome_result(
        caller, await read_full_row(caller.ctx, caller.actor, about.hitl_id)
    )


@tool(anyone, shown=lambda caller: {"hitl_id", "text"})
async def hitl_comment(caller: Caller, about: AboutRequest, comment: NewComment) -> Json:
    after = await comment_on_request(caller.ctx, caller.actor, about.hitl_id, comment)
    return await outcome_result(caller, row_of(after, reader_of(caller.actor)))


@tool(Caller.may_respond)
async def hitl_respond(caller: Caller, about: AboutRequest, response: Response) -> Json:
    after = await answer_request(caller.ctx, caller.actor, about.hitl_id, response)
    return request_result(caller, row_of(after, reader_of(caller.actor)))


@tool(Caller.may_deny)
async def hitl_respond_bulk(caller: Caller, order: BulkOrder) -> Json:
    result = (await answer_in_bulk(caller.ctx, caller.actor, order)).to_json()
    for skipped in result["skipped"]:
        if is_for_its_person(caller, skipped["reason"]):
            url = inbox_url(caller, skipped["hitlId"])
            skipped |= {"message": caller.ctx.say("mcp.hand_to_person", url=url), "inboxUrl": url}
    return result


@tool(Caller.may_answer)
async def hitl_escalate(caller: Caller, about: AboutRequest, handover: Handover) -> Json:
    after = await escalate_request(caller.ctx, caller.actor, about.hitl_id, handover)
    return request_result(caller, row_of(after))


@tool(Caller.may_cancel)
async def hitl_cancel(caller: Caller, about: AboutRequest, cancellation: Cancellation) -> Json:
    after = await cancel_request(caller.ctx, caller.actor, about.hitl_id, cancellation.reason)
    return await outcome_result(caller, row_of(after))


async def _list(caller: Caller, arguments: Json) -> Json:
    page, rows = await read_page_of_rows(
        caller.ctx, caller.actor, parse_query(_as_query(arguments))
    )
    facets = {"facets": page.facets} if page.facets else {}
    return rows_result(caller, rows, nextCursor=page.next_cursor, **facets)


def _as_query(arguments: Json) -> Iterator[tuple[str, str]]:
    for name, given in arguments.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, dict | list):
                message = f"{name[:100]} must be text, a number, true or false."
                raise InvalidInputError(message, param=name[:100])
            if value is not None:
                yield name, value if isinstance(value, str) else json.dumps(value)


def _list_schema(caller: Caller) -> Json:
    return object_schema({name: _described(parameter) for name, parameter in PARAMETERS.items()})


def _described(parameter: Parameter) -> Json:
    one = {"type": parameter.json_type}
    shape = {"type": "array", "items": one} if parameter.repeatable else one
    return {**shape, "description": parameter.meaning}


hitl_list = Tool("hitl_list", anyone, _list_schema, _list, reads_only=True)

QUEUE_TOOLS = (
    hitl_wait,
    hitl_list,
    hitl_get,
    hitl_comment,
    hitl_respond,
    hitl_respond_bulk,
    hitl_escalate,
    hitl_cancel,
)


# Sub-agents


def _child_fields(caller: Caller) -> set[str]:
    return fields_open_to(as_asker(caller.actor), CHILD_FIELDS_FOR_MODELS)


@tool(Caller.may_register_agents, shown=_child_fields)
async def agent_create(caller: Caller, child: NewAgent) -> Json:
    agent = await register_agent(caller.ctx, caller.actor, child)
    return Registered(agent_id=agent.agent_id, token=agent.token).to_json()


@tool(Caller.may_watch_agents, reads_only=True)
async def agent_get(caller: Caller, about: AboutAgent) -> Json:
    state = await watch_agent(caller.ctx, caller.actor, about.agent_id)
    return with_data_notice(caller, agent_row(state).to_json())


@tool(Caller.may_watch_agents, reads_only=True)
async def agent_await(caller: Caller, about: AboutAgent, wait: Wait) -> Json:
    state = await watch_agent(caller.ctx, caller.actor, about.agent_id, wait.wait)
    result = {"status": state.status, **agent_row(state).current.to_json()}
    return with_data_notice(caller, result) if state.waits_for else result


@tool(Caller.may_answer_agents)
async def agent_answer(caller: Caller, about: AboutAgent, sent: ParentAnswer) -> Json:
    answered = await answer_as_parent(
        caller.ctx, caller.actor, about.agent_id, sent.answer, sent.hitl_id
    )
    return request_result(caller, row_of(answered))


@tool(Caller.may_answer_agents)
async def agent_escalate(caller: Caller, about: AboutAgent, sent: ParentEscalation) -> Json:
    escalated = await release_as_parent(
        caller.ctx, caller.actor, about.agent_id, sent.note, sent.hitl_id
    )
    return request_result(caller, row_of(escalated))


AGENT_TOOLS = (agent_create, agent_get, agent_await, agent_answer, agent_escalate)


# Grants


@tool(Caller.may_read_grants, reads_only=True)
async def grant_list(caller: Caller, listing: Listing) -> Json:
    page = await grant_page(caller.ctx, caller.actor, listing)
    return with_data_notice(caller, page.to_json())


@tool(Caller.may_read_grants, reads_only=True)
async def grant_get(caller: Caller, about: AboutGrant) -> Json:
    return _grant_result(caller, await find_grant(caller.ctx, caller.actor, about.grant_id))


@tool(anyone, reads_only=True)
async def grant_list_declarations(caller: Caller) -> Json:
    return declarations_of(caller.ctx.brain()).to_json()


@tool(Caller.may_give_grants)
async def grant_create(caller: Caller, grant: GrantOfCapabilities) -> Json:
    return _grant_result(caller, await give_grant(caller.ctx, caller.actor, grant))


@tool(Caller.may_give_grants)
async def grant_extend(caller: Caller, about: AboutGrant, extension: Extension) -> Json:
    return _grant_result(
        caller, await extend_grant(caller.ctx, caller.actor, about.grant_id, extension)
    )


@tool(Caller.may_revoke_grants, repeatable=True)
async def grant_revoke(caller: Caller, about: AboutGrant, revocation: Revocation) -> Json:
    return _grant_result(
        caller, await revoke_grant(caller.ctx, caller.actor, about.grant_id, revocation.note)
    )


def _grant_result(caller: Caller, grant: Grant) -> Json:
    """Its history holds the notes of whoever changed it."""
    return with_data_notice(caller, grant_row(grant).to_json())


GRANT_TOOLS = (
    grant_list,
    grant_get,
    grant_list_declarations,
    grant_create,
    grant_extend,
    grant_revoke,
)
