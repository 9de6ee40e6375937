"""Routes for a person's own settings."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api
from gateway.features.preferences.model import Preferences, PreferencesChange
from gateway.features.preferences.service import change_own_preferences, own_preferences
from gateway.model.actors import Actor


def add_preference_routes(api: Api, ctx: AppContext) -> None:

    @api.route("GET /v1/me/settings", returns=Preferences)
    async def read_settings(request: Request, actor: Actor) -> Response:
        """The settings of the person whose key this is."""
        return reply(await own_preferences(ctx, actor))

    @api.route("PUT /v1/me/settings", body=PreferencesChange, returns=Preferences)
    async def change_settings(request: Request, actor: Actor) -> Response:
        """Change those that the body names. An `awayUntil` of `null` ends an absence."""
        change = await read_body(request, PreferencesChange)
        return reply(await change_own_preferences(ctx, actor, change))
