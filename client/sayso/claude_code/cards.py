"""What the card for a tool use says: the project, who wants it, and exactly what."""

import re
from pathlib import PurePath
from typing import Any

from sayso.claude_code.operations import operation_of
from sayso.claude_code.tool_use import ToolUse

PRODUCER = "claude-code"
LONGEST_NAME = 60
LONGEST_DESCRIPTION = 1000

# What would switch the hook off or reach its key. A rewording gets past this: it is only a hint.
_OWN_SUPERVISION = re.compile(
    r"claude-code (off|uninstall|install)|claude-code-off|\.claude/settings|disableAllHooks"
    r"|SAYSO_(TOKEN|URL)|state/sayso"
)
_WARNING = "⚠️ This names the settings or the key of the hook that supervises Claude."


def approval_card(use: ToolUse) -> dict[str, Any]:
    operation = operation_of(use)
    lines = _whereabouts(use)
    card = {"title": f"{_name(_project(use))}: allow {_name(use.tool)}{_for_whom(use)}?"}
    if _OWN_SUPERVISION.search(operation):
        lines.append(_WARNING)
        card["risk"] = "dangerous"
    if use.tool == "Write":
        lines.append("If the file exists, this replaces all of it.")
    if use.tool == "Bash" and (description := use.input.get("description")):
        lines.append(f"Claude says: {_one_line(str(description), LONGEST_DESCRIPTION)}")
    return {**card, "message": "\n".join(lines), "operation": operation, **_context(use)}


def question_card(use: ToolUse) -> dict[str, Any]:
    title = f"{_name(_project(use))}: Claude asks{_for_whom(use)}"
    return {"title": title, "message": "\n".join(_whereabouts(use)), **_context(use)}


def _whereabouts(use: ToolUse) -> list[str]:
    lines = [f"Claude Code in {use.project}"]
    if use.agent_id:
        lines.append(f"Sub-agent: {_name(use.agent_type or 'unnamed')} ({_name(use.agent_id)})")
    return lines


def _for_whom(use: ToolUse) -> str:
    return f" for the sub-agent {_name(use.agent_type or use.agent_id)}" if use.agent_id else ""


def _context(use: ToolUse) -> dict[str, Any]:
    facts = {
        "project": use.project,
        "tool": use.tool,
        "toolUseId": use.id,
        "claudeSessionId": use.session_id,
        "subAgentId": use.agent_id,
        "agentType": use.agent_type,
    }
    return {"metadata": {name: fact for name, fact in facts.items() if fact}}


def _project(use: ToolUse) -> str:
    return PurePath(use.project).name or use.project


def _name(text: str) -> str:
    return _one_line(text, LONGEST_NAME)


def _one_line(text: str, longest: int) -> str:
    line = " ".join(text.split())
    if len(line) <= longest:
        return line
    # Whole words go where there are any, as the gateway would not know half a secret for one.
    return f"{line[:longest].rsplit(' ', 1)[0]}…"
