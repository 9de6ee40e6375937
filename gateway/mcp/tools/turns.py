"""The tool with which a turn asks, and so ends."""

from gateway.mcp.arguments import Json
from gateway.mcp.caller import Caller
from gateway.mcp.tool import tool
from gateway.turns.questions import TurnAsk
from gateway.turns.routes import turn_end


@tool(Caller.may_ask_in_its_turn)
async def ask_user(caller: Caller, question: TurnAsk) -> Json:
    return turn_end(await caller.speaking.ask(caller.actor, question)).to_json()


TOOLS = (ask_user,)
