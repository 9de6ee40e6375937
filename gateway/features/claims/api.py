"""Routes for claiming an approval, and for reporting the result of the work."""

from fastapi import Request, Response
from pydantic import StrictBool

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, idempotency_key, path_id
from gateway.core.logic.views import row_of
from gateway.features.claims import service
from gateway.features.claims.logic import NewClaim
from gateway.model.actors import Actor
from gateway.model.json_model import JsonModel, Maybe, Remark
from gateway.model.views import Row

_REPEATABLE = {"Idempotency-Key": "New for each try at the work. A repeat of the call succeeds."}


class NewResult(JsonModel):
    ok: StrictBool
    summary: Remark | None = None


class ClaimedRow(Row):
    receipt: Maybe[str] = None


def add_claim_routes(api: Api, ctx: AppContext) -> None:

    @api.route(
        "POST /v1/requests/{id}/claim", body=NewClaim, returns=ClaimedRow, headers=_REPEATABLE
    )
    async def claim_request(request: Request, actor: Actor) -> Response:
        """Use the approval. It succeeds once, for exactly what was approved, with a receipt."""
        body, key = await read_body(request, NewClaim), idempotency_key(request)
        claimed, receipt = await service.claim_approval(ctx, actor, path_id(request), body, key)
        return reply(ClaimedRow(**dict(row_of(claimed)), receipt=receipt))

    @api.route("POST /v1/requests/{id}/result", body=NewResult, returns=Row, headers=_REPEATABLE)
    async def report_result(request: Request, actor: Actor) -> Response:
        """Say, once, how the claimed work went. Each of the request's cards shows it."""
        body, key = await read_body(request, NewResult), idempotency_key(request)
        reported = await service.report_result(
            ctx, actor, path_id(request), body.ok, body.summary, key
        )
        return reply(row_of(reported))
