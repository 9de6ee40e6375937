"""The route that gives a receipt again."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id
from gateway.features.receipts import service
from gateway.model.actors import Actor
from gateway.model.json_model import JsonModel


class SignedReceipt(JsonModel):
    receipt: str


def add_receipt_route(api: Api, ctx: AppContext) -> None:

    @api.route("GET /v1/requests/{id}/receipt", returns=SignedReceipt)
    async def read_receipt(request: Request, actor: Actor) -> Response:
        """The signed receipt that the claim returned."""
        receipt = await service.read_receipt(ctx, actor, path_id(request))
        return reply(SignedReceipt(receipt=receipt))
