"""Tools that read requests, and answer those that a model may."""

import json
from collections.abc import Iterator

from gateway.api.requests import Cancellation
from gateway.mcp.arguments import AboutRequest, Json, Patience
from gateway.mcp.caller import Caller
from gateway.mcp.results import hand_over, inbox_url, is_for_its_person, request_result, rows_result
from gateway.mcp.schemas import object_schema
from gateway.mcp.tool import Tool, anyone, tool
from gateway.model.bulk import BulkOrder
from gateway.model.deliberation import Handover
from gateway.model.errors import InvalidInputError
from gateway.model.responses import Response
from gateway.rules.queries import PARAMETERS, Parameter, parse_query
from gateway.rules.views import reader_of, row_of
from gateway.services.bulk import Bulk
from gateway.services.deciding import Deciding
from gateway.services.queue import Queue
from gateway.services.reading import Reading


@tool(anyone, reads_only=True)
async def hitl_wait(caller: Caller, about: AboutRequest, patience: Patience) -> Json:
    row = await Reading(caller.core).wait(caller.actor, about.hitl_id, patience.wait)
    return await hand_over(caller, row)


@tool(anyone, reads_only=True)
async def hitl_get(caller: Caller, about: AboutRequest) -> Json:
    return await hand_over(caller, await Reading(caller.core).row(caller.actor, about.hitl_id))


@tool(Caller.may_respond)
async def hitl_respond(caller: Caller, about: AboutRequest, response: Response) -> Json:
    after = await Deciding(caller.core).answer(caller.actor, about.hitl_id, response)
    return request_result(caller, row_of(after, reader_of(caller.actor)))


@tool(Caller.may_deny)
async def hitl_respond_bulk(caller: Caller, order: BulkOrder) -> Json:
    result = (await Bulk(caller.core).decide(caller.actor, order)).to_json()
    for skipped in result["skipped"]:
        if is_for_its_person(caller, skipped["reason"]):
            url = inbox_url(caller, skipped["hitlId"])
            skipped |= {"message": caller.core.say("mcp.hand_to_person", url=url), "inboxUrl": url}
    return result


@tool(Caller.may_answer)
async def hitl_escalate(caller: Caller, about: AboutRequest, handover: Handover) -> Json:
    after = await Deciding(caller.core).escalate(caller.actor, about.hitl_id, handover)
    return request_result(caller, row_of(after))


@tool(Caller.may_cancel)
async def hitl_cancel(caller: Caller, about: AboutRequest, cancellation: Cancellation) -> Json:
    after = await Deciding(caller.core).cancel(caller.actor, about.hitl_id, cancellation.reason)
    return await hand_over(caller, row_of(after))


async def _list(caller: Caller, arguments: Json) -> Json:
    page, rows = await Queue(caller.core).rows(caller.actor, parse_query(_as_query(arguments)))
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

TOOLS = (
    hitl_wait,
    hitl_list,
    hitl_get,
    hitl_respond,
    hitl_respond_bulk,
    hitl_escalate,
    hitl_cancel,
)
