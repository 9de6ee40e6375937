"""The routes that say whether the gateway works: /healthz, /readyz and /metrics."""

import hmac
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from gateway.core.context import AppContext
from gateway.core.http.routing import Api, bearer_token
from gateway.features.monitoring.service import Readiness, scrape_metrics
from gateway.model.actors import PersonActor
from gateway.model.errors import InvalidInputError, UnauthorizedError, UnavailableError
from gateway.model.settings import Server, is_loopback
from gateway.model.tokens import doctor_token, hash_token
from gateway.ports.surface import Health, Surface

_METRICS_REFUSAL = (
    "Send an owner's key or server.metricsToken as `Authorization: Bearer <token>`. For a scraper, "
    "set server.metricsToken in the config: it reads nothing but metrics."
)


def add_monitoring_routes(
    app: FastAPI, api: Api, ctx: AppContext, surfaces: Mapping[str, Surface]
) -> None:
    readiness = Readiness(ctx)
    _add_health_routes(app, api, ctx, surfaces, readiness)
    _add_metrics_route(app, api, ctx, surfaces, readiness)


def _add_health_routes(
    app: FastAPI, api: Api, ctx: AppContext, surfaces: Mapping[str, Surface], readiness: Readiness
) -> None:
    """They need no credential."""
    config = ctx.config
    tokens = (config.server.metrics_token, doctor_token(bot.token for bot in config.bots))

    # Many uptime monitors probe with HEAD.
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", operation_id="healthz")
    async def healthz() -> JSONResponse:
        """The process is up."""
        return JSONResponse({"ok": True})

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz", operation_id="readyz")
    async def readyz(request: Request) -> JSONResponse:
        """200 if the database can be read and written and every bot that is on is connected.

        Else 503. With `?only=database`, for a load balancer, bots are shown but do not count.
        """
        only = request.query_params.get("only")
        if only not in (None, "database"):
            raise InvalidInputError("only must be `database`.", param="only")
        database = await readiness.of_database()
        bots = {name: surface.health() for name, surface in surfaces.items()}
        if not await _is_from_an_operator(request, api, *tokens):
            bots = {name: _for_anyone(health) for name, health in bots.items()}
        counted = [database] if only else [database, *bots.values()]
        ready = not ctx.signals.draining and all(health.ready for health in counted)
        body = {
            "ready": ready,
            "stopping": ctx.signals.draining,
            "database": shown(database),
            "bots": {name: shown(health) for name, health in bots.items()},
        }
        return JSONResponse(body, 200 if ready else 503)

    def shown(health: Health) -> dict[str, bool | str]:
        return {"ready": health.ready, "detail": ctx.redactor.text(health.detail)}


def _for_anyone(health: Health) -> Health:
    """Leave out the bot's own detail, which names its handle, its workspace and its hosts."""
    if health.ready:
        return Health(True, "It is connected.")
    return Health(False, "It is not connected. The log has the cause, and an owner's key shows it.")


def _add_metrics_route(
    app: FastAPI, api: Api, ctx: AppContext, surfaces: Mapping[str, Surface], readiness: Readiness
) -> None:
    server = ctx.config.server

    async def may_read(request: Request) -> bool:
        if _is_private(server) and _is_local(request):
            return True
        return await _is_from_an_operator(request, api, server.metrics_token)

    async def metrics(request: Request) -> Response:
        """Metrics for Prometheus."""
        if not await may_read(request):
            raise UnauthorizedError(_METRICS_REFUSAL)
        text = await scrape_metrics(ctx, surfaces, readiness)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    app.add_route("/metrics", metrics, ["GET"], include_in_schema=False)


def _is_private(server: Server) -> bool:
    """With a public URL there is a proxy, whose callers may all seem to be on this machine."""
    hosts = (server.host, urlsplit(server.url).hostname)
    return not server.metrics_token and all(map(is_loopback, hosts))


def _is_local(request: Request) -> bool:
    """A tunnel adds a forwarding header, and a page that rebinds its name sends it as Host."""
    is_forwarded = "x-forwarded-for" in request.headers or "forwarded" in request.headers
    with suppress(ValueError):
        named = urlsplit(f"//{request.headers.get('host', '')}").hostname
        return is_loopback(named) and not is_forwarded
    return False


async def _is_from_an_operator(request: Request, api: Api, *tokens: str) -> bool:
    """Whether it bears an owner's key, or one of these tokens."""
    # An owner's key is known without the database.
    with suppress(UnauthorizedError, UnavailableError):
        given = hash_token(bearer_token(request))
        if any(hmac.compare_digest(given, hash_token(token)) for token in tokens if token):
            return True
        actor = await api.authenticate(request, with_grants=False)
        return isinstance(actor, PersonActor) and actor.person.owner
    return False
