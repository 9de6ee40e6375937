"""The routes that a turn calls."""

from fastapi import Request, Response

from gateway.api.bodies import read_body
from gateway.api.replies import reply
from gateway.api.routing import Api
from gateway.model.actors import Actor
from gateway.model.turns import Turn, TurnStatus
from gateway.model.wire import Maybe, Wire
from gateway.turns.questions import TurnAsk
from gateway.turns.speaking import Speaking


class TurnReply(Wire):
    text: str = ""


class TurnEnd(Wire):
    status: TurnStatus
    hitl_id: Maybe[str] = None


def add_turn_routes(api: Api, speaking: Speaking) -> None:
    @api.route("POST /v1/turn/ask", body=TurnAsk, returns=TurnEnd)
    async def ask_user(request: Request, actor: Actor) -> Response:
        """Ask a person, and end this turn. The answer starts the next one."""
        return reply(turn_end(await speaking.ask(actor, await read_body(request, TurnAsk))))

    @api.route("POST /v1/turn/reply", body=TurnReply, returns=TurnEnd)
    async def reply_to_user(request: Request, actor: Actor) -> Response:
        """End this turn with its reply. It is how a role's webhook finishes one."""
        body = await read_body(request, TurnReply)
        return reply(turn_end(await speaking.reply(actor, body.text)))


def turn_end(turn: Turn) -> TurnEnd:
    return TurnEnd(status=turn.status, hitl_id=turn.asked.request_id if turn.asked else None)
