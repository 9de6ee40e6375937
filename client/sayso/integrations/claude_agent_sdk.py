"""`can_use_tool` for the Claude Agent SDK: a person decides what would have been a prompt."""

import secrets
from pathlib import Path
from typing import Any

from sayso.claude_code.supervising import LIFE_SECONDS, Terms, denial_for, supervise
from sayso.claude_code.tool_use import ToolUse
from sayso.drivers import aperform
from sayso.endpoint import Endpoint
from sayso.errors import UsageError
from sayso.exchange import log
from sayso.integrations.extras import needs_extra

with needs_extra("claude-agent-sdk"):
    from claude_agent_sdk import (
        CanUseTool,
        PermissionResult,
        PermissionResultAllow,
        PermissionResultDeny,
        ToolPermissionContext,
    )


def can_use_tool(
    *,
    cwd: str | Path | None = None,
    url: str | None = None,
    token: str | None = None,
    timeout: float = LIFE_SECONDS,
    remember_for: float | None = None,
    chat: str | None = None,
    route: str | None = None,
) -> CanUseTool:
    """Make the callback for `ClaudeAgentOptions(can_use_tool=...)`. On any error, it denies.

    Pass the options' `cwd` here too: the card names it, and the SDK does not tell its callback.
    Nor does it tell of a `cd`, so a remembered command may run in another folder than it first did.
    `timeout` and `remember_for` are in seconds.
    """
    if not timeout > 0 or (remember_for is not None and not remember_for > 0):
        raise UsageError("`timeout` and `remember_for` must be more than 0 seconds.")
    folder = str(Path(cwd or ".").absolute())
    terms = Terms("agent-sdk", timeout, remember_for, chat, route)

    async def ask(
        tool: str, tool_input: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        use_id = context.tool_use_id or secrets.token_urlsafe(18)
        use = ToolUse(use_id, tool, tool_input, folder, folder, agent_id=context.agent_id)
        try:
            permission = await aperform(Endpoint.resolve(url, token), supervise(use, terms))
        except Exception as error:
            log.warning("Denied a call of %s: %s", tool, error)
            permission = denial_for(error)
        if not permission.allowed:
            return PermissionResultDeny(message=permission.reason)
        return PermissionResultAllow(updated_input=dict(permission.updated_input or tool_input))

    return ask
