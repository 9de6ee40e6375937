"""The one route that gives out a secret."""

from fastapi import Request, Response

from gateway.api.params import path_id
from gateway.api.replies import reply
from gateway.api.routing import Api
from gateway.model.actors import Actor
from gateway.model.wire import Wire
from gateway.services.core import Core
from gateway.services.secrets import Secrets


class Secret(Wire):
    value: str


def add_secret_route(api: Api, core: Core) -> None:
    secrets = Secrets(core)

    @api.route("GET /v1/secrets/{ref}", returns=Secret)
    async def read_secret(request: Request, actor: Actor) -> Response:
        """The value behind a `secretRef`, for the asking key behind its request alone."""
        response = reply(Secret(value=await secrets.fetch(actor, path_id(request, "ref"))))
        response.headers["Cache-Control"] = "no-store"
        return response
