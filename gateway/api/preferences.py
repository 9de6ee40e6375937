"""Routes for a person's own settings."""

from fastapi import Request, Response

from gateway.api.bodies import read_body
from gateway.api.replies import reply
from gateway.api.routing import Api
from gateway.model.actors import Actor
from gateway.model.preferences import Preferences
from gateway.services.core import Core
from gateway.services.preferences import OwnPreferences


def add_preference_routes(api: Api, core: Core) -> None:
    own = OwnPreferences(core)

    @api.route("GET /v1/me/settings", returns=Preferences)
    async def read_settings(request: Request, actor: Actor) -> Response:
        """The settings of the person whose key this is."""
        return reply(await own.read(actor))

    @api.route("PUT /v1/me/settings", body=Preferences, returns=Preferences)
    async def change_settings(request: Request, actor: Actor) -> Response:
        """Change them. Requests that are already pending stay so."""
        chosen = await read_body(request, Preferences)
        await own.change(actor, chosen)
        return reply(chosen)
