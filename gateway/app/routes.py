"""The web application, with every route that the gateway serves."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from gateway.app.wiring import Components
from gateway.core.http.bodies import BodyLimits, read_bytes
from gateway.core.http.replies import error_reply
from gateway.core.http.routing import Api
from gateway.features.agents.api import add_agent_routes
from gateway.features.attachments.api import add_attachment_routes
from gateway.features.claims.api import add_claim_routes
from gateway.features.comments.api import add_comment_route
from gateway.features.grants.api import add_grant_routes
from gateway.features.monitoring.api import add_monitoring_routes
from gateway.features.preferences.api import add_preference_routes
from gateway.features.queue.api import add_queue_routes
from gateway.features.reassignment.api import add_reassign_route
from gateway.features.receipts.api import add_receipt_route
from gateway.features.reports.api import add_report_route
from gateway.features.secrets.api import add_secret_route
from gateway.features.signing.api import add_public_keys_route
from gateway.flows.authenticate import Credentials
from gateway.frontends.api.decisions import (
    add_bulk_route,
    add_decision_routes,
    add_parent_answer_route,
)
from gateway.frontends.api.requests import (
    add_event_routes,
    add_grant_check_route,
    add_request_routes,
)
from gateway.frontends.gates.api import add_gate_route
from gateway.frontends.inbox.app import add_inbox
from gateway.frontends.mcp.api import add_mcp_route
from gateway.frontends.responders.api import add_outside_route
from gateway.frontends.responses.api import add_response_routes
from gateway.frontends.turns.api import add_turn_routes
from gateway.model.errors import SaysoError
from gateway.model.settings import Bot
from gateway.ports.surface import Inbound, Surface


def web_app(components: Components) -> FastAPI:
    ctx, surfaces = components.ctx, components.surfaces
    app = _empty_app()
    add_gate_route(app, components.gates)  # routes are tried in order, and this one is the busiest
    api = Api(app, Credentials(ctx), ctx.heavy)
    add_request_routes(api, ctx)
    add_attachment_routes(api, ctx)
    add_decision_routes(api, ctx)
    add_comment_route(api, ctx)
    add_reassign_route(api, ctx)
    add_queue_routes(api, ctx)
    add_bulk_route(api, ctx)
    add_report_route(api, ctx)
    add_outside_route(api, ctx)
    add_claim_routes(api, ctx)
    add_receipt_route(api, ctx)
    add_public_keys_route(api, ctx)
    add_agent_routes(api, ctx)
    add_parent_answer_route(api, ctx)
    add_grant_check_route(api, ctx)
    add_grant_routes(api, ctx)
    add_secret_route(api, ctx)
    add_preference_routes(api, ctx)
    add_event_routes(api, ctx)
    add_monitoring_routes(app, api, ctx, surfaces)
    for bot in ctx.config.bots:
        if bot.name in surfaces:
            _add_platform_route(app, bot, surfaces[bot.name])
    add_turn_routes(api, ctx, components.turns)
    add_response_routes(api, ctx)
    add_inbox(app, ctx, surfaces)
    add_mcp_route(app, ctx, components.turns)
    return app


def _empty_app() -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="Sayso",
        version=version("sayso"),
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for kind_of_error in (SaysoError, HTTPException, Exception):
        app.add_exception_handler(kind_of_error, error_reply)
    app.add_middleware(BodyLimits)
    return app


def _add_platform_route(app: FastAPI, bot: Bot, surface: Surface) -> None:
    @app.post(f"/{bot.platform}/{bot.name}", include_in_schema=False)
    async def receive(request: Request) -> Response:
        answer = await surface.receive(Inbound(dict(request.headers), await read_bytes(request)))
        return Response(answer.body, answer.status, media_type=answer.content_type)
