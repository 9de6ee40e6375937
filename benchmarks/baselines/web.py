"""Create, wait and answer over HTTP, on Sayso's own web stack."""

import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

import uvicorn
import uvloop
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse


class Approvals(Protocol):
    """Each call returns only when what it reports is durable."""

    async def create(self, body: dict[str, Any]) -> str: ...

    async def wait(self, hitl_id: str) -> str: ...

    async def answer(self, hitl_id: str, action: str) -> None: ...


def serve(opened: Callable[[str], AbstractAsyncContextManager[Approvals]]) -> None:
    """The command line holds the database, for `opened`, and the port."""
    database, port = sys.argv[1:]

    async def run() -> None:
        async with opened(database) as approvals:
            config = uvicorn.Config(
                _app(approvals),
                host="127.0.0.1",
                port=int(port),
                http="httptools",
                access_log=False,
                log_level="warning",
                timeout_keep_alive=75,
            )
            await uvicorn.Server(config).serve()

    uvloop.run(run())


def _app(approvals: Approvals) -> FastAPI:
    app = FastAPI()

    @app.post("/v1/requests")
    async def create(request: Request) -> JSONResponse:
        return _row(await approvals.create(await request.json()), None, 201)

    @app.get("/v1/requests/{hitl_id}")
    async def wait(hitl_id: str) -> JSONResponse:
        return _row(hitl_id, await approvals.wait(hitl_id))

    @app.post("/v1/requests/{hitl_id}/answer")
    async def answer(hitl_id: str, request: Request) -> JSONResponse:
        action = (await request.json())["actionId"]
        await approvals.answer(hitl_id, action)
        return _row(hitl_id, action)

    @app.get("/readyz")
    async def ready() -> JSONResponse:
        return JSONResponse({})

    return app


def _row(hitl_id: str, action: str | None, status: int = 200) -> JSONResponse:
    outcome = None
    if action is not None:
        outcome = {"verdict": "approved" if action == "approve" else "denied"}
    return JSONResponse({"hitlId": hitl_id, "outcome": outcome}, status)
