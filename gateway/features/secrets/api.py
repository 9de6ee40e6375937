"""The one route that gives out a secret."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id
from gateway.features.secrets.service import hand_out_secret
from gateway.model.actors import Actor
from gateway.model.json_model import JsonModel


class Secret(JsonModel):
    value: str


def add_secret_route(api: Api, ctx: AppContext) -> None:
    @api.route("GET /v1/secrets/{ref}", returns=Secret)
    async def read_secret(request: Request, actor: Actor) -> Response:
        """The value behind a `secretRef`, for the asking key behind its request alone."""
        response = reply(Secret(value=await hand_out_secret(ctx, actor, path_id(request, "ref"))))
        response.headers["Cache-Control"] = "no-store"
        return response
