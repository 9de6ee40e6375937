"""The route that reassigns a request."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id
from gateway.core.logic.views import row_of
from gateway.features.reassignment import service
from gateway.features.reassignment.model import Reassignment
from gateway.model.actors import Actor
from gateway.model.views import Row


def add_reassign_route(api: Api, ctx: AppContext) -> None:
    @api.route("POST /v1/requests/{id}/reassign", body=Reassignment, returns=Row)
    async def reassign_request(request: Request, actor: Actor) -> Response:
        """Hand it to other people or groups. Only an owner may."""
        order = await read_body(request, Reassignment)
        return reply(row_of(await service.reassign_request(ctx, actor, path_id(request), order)))
