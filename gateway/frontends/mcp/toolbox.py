"""Every tool: which ones a caller is shown, and what comes of calling one."""

import logging

from gateway.core.http.bodies import check_nesting
from gateway.core.http.replies import FAILED, error_body
from gateway.frontends.mcp.arguments import Json
from gateway.frontends.mcp.asking_tools import ASKING_TOOLS, TURN_TOOLS
from gateway.frontends.mcp.results import with_inbox_link
from gateway.frontends.mcp.tool import Caller, Tool
from gateway.frontends.mcp.tools import AGENT_TOOLS, GRANT_TOOLS, QUEUE_TOOLS
from gateway.model.errors import ForbiddenError, NotOfferedError, SaysoError

log = logging.getLogger(__name__)

TOOLS = (*TURN_TOOLS, *ASKING_TOOLS, *QUEUE_TOOLS, *AGENT_TOOLS, *GRANT_TOOLS)


def offered_to(caller: Caller) -> list[Tool]:
    return [tool for tool in TOOLS if tool.is_offered(caller)]


def instructions_for(caller: Caller) -> str:
    names = [tool.name for tool in offered_to(caller)]
    return caller.ctx.say("mcp.instructions", tools=names, is_assistant=caller.assists_a_person)


def description_of(tool: Tool, caller: Caller) -> str:
    intents = {code: intent.title for code, intent in caller.ctx.brain().intents.items()}
    has_rules = bool(caller.ctx.config.rules)
    return caller.ctx.say(f"mcp.{tool.name}", intents=intents, has_rules=has_rules)


async def run_tool(caller: Caller, name: str, arguments: Json) -> Json:
    """The tool's result, or the API's `{"error": ...}`, which the model can read and act on."""
    try:
        tool = _offered(caller, name)
        for param, value in arguments.items():
            check_nesting(value, param[:100], depth=2)
        return await tool.run(caller, arguments)
    except ForbiddenError as refusal:
        return error_body(with_inbox_link(caller, refusal)).to_json()
    except SaysoError as error:
        return error_body(error).to_json()
    except Exception:
        log.exception("The MCP tool %s failed.", name)
        return error_body(SaysoError(FAILED)).to_json()


def _offered(caller: Caller, name: str) -> Tool:
    offered = {tool.name: tool for tool in offered_to(caller)}
    if name not in offered:
        raise NotOfferedError(caller.ctx.say("mcp.not_offered", name=name[:100], tools=[*offered]))
    return offered[name]
