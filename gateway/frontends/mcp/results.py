"""Requests as a model is given them: whose words they hold, and what to do next."""

from collections.abc import Sequence
from contextlib import suppress

from gateway.core.logic.access import Refusal
from gateway.core.reading import wait_for_outcome
from gateway.features.comments.logic import next_question
from gateway.frontends.mcp.arguments import Json
from gateway.frontends.mcp.retries import note_collected
from gateway.frontends.mcp.tool import Caller
from gateway.model.actors import AgentActor
from gateway.model.errors import ForbiddenError, UnavailableError
from gateway.model.requests import LAPSED, Context, Request, Status
from gateway.model.views import Row


def with_data_notice(caller: Caller, result: Json) -> Json:
    """The notice goes first, so that it is read before the text that it is about."""
    return {"notice": caller.ctx.say("mcp.data_notice"), **result}


def request_result(caller: Caller, row: Row) -> Json:
    result = _row_json(caller, row)
    return result if _asked_by_caller(caller, row) else with_data_notice(caller, result)


def rows_result(caller: Caller, rows: Sequence[Row], **beside: object) -> Json:
    result = {"items": [_row_json(caller, row) for row in rows], **beside}
    return (
        result
        if all(_asked_by_caller(caller, row) for row in rows)
        else with_data_notice(caller, result)
    )


async def result_after_waiting(caller: Caller, request_id: str, seconds: float) -> Json:
    """An asker's wait also ends when there is a question for it to answer."""

    def has_a_question(request: Request) -> bool:
        return _is_the_asker(caller, request.context) and bool(next_question(request.comments))

    row = await wait_for_outcome(caller.ctx, caller.actor, request_id, seconds, has_a_question)
    return await outcome_result(caller, row)


async def outcome_result(caller: Caller, row: Row) -> Json:
    """The result of opening a request, reading it or waiting for it."""
    result = request_result(caller, row)
    if not _asked_by_caller(caller, row):
        return result
    if row.request_status is Status.PENDING and (question := next_question(row.comments)):
        return {"next": caller.ctx.say("mcp.question"), "question": question.to_json(), **result}
    if row.request_status is Status.PENDING:
        return {**result, "next": caller.ctx.say("mcp.still_pending")}
    if not caller.has_given_up():
        with suppress(UnavailableError):  # a full disk must not hide the outcome
            await note_collected(caller.ctx, row.hitl_id)
    return result


def is_for_its_person(caller: Caller, rule: str) -> bool:
    return caller.assists_a_person and rule == Refusal.HUMAN_ONLY


def with_inbox_link(caller: Caller, refusal: ForbiddenError) -> ForbiddenError:
    """What an assistant may not decide, it can hand to its person."""
    if refusal.request_id and is_for_its_person(caller, refusal.rule):
        url = inbox_url(caller, refusal.request_id)
        refusal.message = caller.ctx.say("mcp.hand_to_person", url=url)
        refusal.detail = {"rule": refusal.rule, "inboxUrl": url}
    return refusal


def inbox_url(caller: Caller, request_id: str) -> str:
    """The request's page. It signs nobody in, so the model can only pass it on."""
    return f"{caller.ctx.config.server.url}/requests/{request_id}"


def _asked_by_caller(caller: Caller, row: Row) -> bool:
    return _is_the_asker(caller, row.context)


def _is_the_asker(caller: Caller, context: Context) -> bool:
    actor = caller.actor
    if isinstance(actor, AgentActor):
        return context.agent_id == actor.agent.id and context.asked_by == f"role:{actor.role.name}"
    return context.asked_by == actor.name


def _row_json(caller: Caller, row: Row) -> Json:
    result = {"status": row.request_status.value, **row.to_json()}
    if row.claim and row.claim.state in LAPSED:
        result = {"next": caller.ctx.say("mcp.lapsed", state=row.claim.state.value), **result}
    if not _asked_by_caller(caller, row):
        result = {"fromAnotherAsker": True, **result}
    if caller.assists_a_person:
        result["inboxUrl"] = inbox_url(caller, row.hitl_id)
    return result
