"""The routes that decide a request or pass it on, also in bulk or as its asker's parent."""

from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import StrictBool, field_validator

from gateway.core import decisions
from gateway.core.context import AppContext
from gateway.core.decisions import complete_request
from gateway.core.http.bodies import read_body
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id
from gateway.core.logic.views import reader_of, row_of
from gateway.flows.answer_in_bulk import BulkOrder, BulkResult, answer_in_bulk
from gateway.flows.answer_request import answer_as_parent, answer_request
from gateway.model import responses
from gateway.model.actors import Actor
from gateway.model.errors import InvalidResponseError
from gateway.model.json_model import JsonModel, LongText, Name, Remark, item_limit
from gateway.model.responses import Handover
from gateway.model.views import Row

_Picks = Annotated[list[LongText], item_limit(None)]


class Cancellation(JsonModel):
    reason: Remark | None = None


class Completion(JsonModel):
    ok: StrictBool


class ParentAnswer(JsonModel):
    answer: LongText | Annotated[list[LongText | _Picks], item_limit(None)]
    hitl_id: Name | None = None

    @field_validator("answer", mode="wrap")
    @classmethod
    def _in_one_message(cls, answer: Any, validate: Any) -> Any:
        try:
            return validate(answer)
        except ValueError:
            raise ValueError("must be text of up to 100,000 characters, or a list") from None


def add_decision_routes(api: Api, ctx: AppContext) -> None:
    @api.route(
        "POST /v1/requests/{id}/answer",
        name="answer_request",
        body=responses.Response,
        returns=Row,
        also={202: "It was kept, and decides nothing yet"},
    )
    async def answer(request: Request, actor: Actor) -> Response:
        """Answer it. The status is 202 if that is kept as a vote, advice or one approval."""
        response = await read_body(request, responses.Response, InvalidResponseError)
        after = await answer_request(ctx, actor, path_id(request), response)
        return reply(row_of(after, reader_of(actor)), 200 if after.decided_by_someone else 202)

    @api.route("POST /v1/requests/{id}/escalate", body=Handover, returns=Row)
    async def escalate_request(request: Request, actor: Actor) -> Response:
        """Pass it on to the next tier of its route."""
        handover = await read_body(request, Handover)
        after = await decisions.escalate_request(ctx, actor, path_id(request), handover)
        return reply(row_of(after))

    @api.route("POST /v1/requests/{id}/complete", body=Completion, returns=Row)
    async def complete_sign_in(request: Request, actor: Actor) -> Response:
        """Report how a sign-in ended. Only the asking key behind it may."""
        body = await read_body(request, Completion)
        return reply(row_of(await complete_request(ctx, actor, path_id(request), body.ok)))

    @api.route("POST /v1/requests/{id}/cancel", body=Cancellation, returns=Row)
    async def cancel_request(request: Request, actor: Actor) -> Response:
        """Withdraw or cancel it."""
        body = await read_body(request, Cancellation)
        after = await decisions.cancel_request(ctx, actor, path_id(request), body.reason)
        return reply(row_of(after))


def add_bulk_route(api: Api, ctx: AppContext) -> None:
    @api.route("POST /v1/requests/bulk", body=BulkOrder, returns=BulkResult)
    async def decide_in_bulk(request: Request, actor: Actor) -> Response:
        """Approve, deny or cancel each of these requests, or say why not."""
        return reply(await answer_in_bulk(ctx, actor, await read_body(request, BulkOrder)))


def add_parent_answer_route(api: Api, ctx: AppContext) -> None:
    @api.route("POST /v1/agents/{id}/answer", body=ParentAnswer, returns=Row)
    async def answer_agent(request: Request, actor: Actor) -> Response:
        """Answer this agent's question, as one of its ancestors."""
        body = await read_body(request, ParentAnswer, InvalidResponseError)
        answered = await answer_as_parent(ctx, actor, path_id(request), body.answer, body.hitl_id)
        return reply(row_of(answered))
