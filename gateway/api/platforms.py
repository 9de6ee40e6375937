"""Where a platform calls its bot: `/<platform>/<bot name>`. The adapter checks who is calling."""

from fastapi import FastAPI, Request, Response

from gateway.api.bodies import read_bytes
from gateway.model.settings import Bot
from gateway.ports.surface import Inbound, Surface


def add_platform_route(app: FastAPI, bot: Bot, surface: Surface) -> None:
    @app.post(f"/{bot.platform}/{bot.name}", include_in_schema=False)
    async def receive(request: Request) -> Response:
        answer = await surface.receive(Inbound(dict(request.headers), await read_bytes(request)))
        return Response(answer.body, answer.status, media_type=answer.content_type)
