"""Routes that say whether the gateway works. They need no credential."""

from collections.abc import Mapping

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from gateway.model.errors import UnavailableError
from gateway.ports.surface import Surface
from gateway.services.core import Core
from gateway.services.events import Events


def add_health_routes(app: FastAPI, core: Core, surfaces: Mapping[str, Surface]) -> None:
    # Many uptime monitors probe with HEAD.
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", operation_id="healthz")
    async def healthz() -> JSONResponse:
        """The process is up."""
        return JSONResponse({"ok": True})

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz", operation_id="readyz")
    async def readyz() -> JSONResponse:
        """200 if the database answers and every bot that is on is connected, else 503."""
        try:
            await Events(core).position()
            database = True
        except UnavailableError:
            database = False
        healths = {name: surface.health() for name, surface in surfaces.items()}
        ready = database and all(health.ready for health in healths.values())
        bots = {
            name: {"ready": health.ready, "detail": core.redactor.text(health.detail)}
            for name, health in healths.items()
        }
        body = {"ready": ready, "database": {"ready": database}, "bots": bots}
        return JSONResponse(body, 200 if ready else 503)
