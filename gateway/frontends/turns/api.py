"""The routes that a turn calls."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.frontends.turns.model import Turn, TurnStatus
from gateway.frontends.turns.service import TurnAsk, ask_and_end_turn, reply_and_end_turn
from gateway.model.actors import Actor
from gateway.model.json_model import JsonModel, Maybe


class TurnReply(JsonModel):
    text: str = ""


class TurnEnd(JsonModel):
    status: TurnStatus
    hitl_id: Maybe[str] = None


def add_turn_routes(api: Api, ctx: AppContext, turns: TurnLifecycle) -> None:
    @api.route("POST /v1/turn/ask", body=TurnAsk, returns=TurnEnd)
    async def ask_user(request: Request, actor: Actor) -> Response:
        """Ask a person, and end this turn. The answer starts the next one."""
        body = await read_body(request, TurnAsk)
        return reply(turn_end(await ask_and_end_turn(ctx, turns, actor, body)))

    @api.route("POST /v1/turn/reply", body=TurnReply, returns=TurnEnd)
    async def reply_to_user(request: Request, actor: Actor) -> Response:
        """End this turn with its reply. It is how a role's webhook finishes one."""
        body = await read_body(request, TurnReply)
        return reply(turn_end(await reply_and_end_turn(ctx, turns, actor, body.text)))


def turn_end(turn: Turn) -> TurnEnd:
    return TurnEnd(status=turn.status, hitl_id=turn.asked.request_id if turn.asked else None)
