"""Every tool: which a caller is shown, and what comes of calling one."""

import logging

from gateway.api.bodies import check_nesting
from gateway.api.replies import FAILED, error_body
from gateway.mcp.arguments import Json
from gateway.mcp.caller import Caller
from gateway.mcp.results import with_inbox_link
from gateway.mcp.tool import Tool
from gateway.mcp.tools import agents, asking, grants, queue, turns
from gateway.model.errors import ForbiddenError, NotOfferedError, SaysoError

log = logging.getLogger(__name__)

TOOLS = (*turns.TOOLS, *asking.TOOLS, *queue.TOOLS, *agents.TOOLS, *grants.TOOLS)


def offered_to(caller: Caller) -> list[Tool]:
    return [tool for tool in TOOLS if tool.is_offered(caller)]


def instructions_for(caller: Caller) -> str:
    names = [tool.name for tool in offered_to(caller)]
    return caller.core.say("mcp.instructions", tools=names, is_assistant=caller.assists_a_person)


def describe(tool: Tool, caller: Caller) -> str:
    intents = {code: intent.title for code, intent in caller.core.brain().intents.items()}
    return caller.core.say(f"mcp.{tool.name}", intents=intents)


async def call(caller: Caller, name: str, arguments: Json) -> Json:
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
        raise NotOfferedError(caller.core.say("mcp.not_offered", name=name[:100], tools=[*offered]))
    return offered[name]
