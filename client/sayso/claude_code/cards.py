"""What the card for a tool use says: the project, who wants it, and exactly what."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from sayso.call_json import call_json
from sayso.claude_code.tool_use import PLAN_TOOL, ToolUse
from sayso.errors import UsageError
from sayso.integrations.tool_calls import LONGEST_REASON

PRODUCER = "claude-code"
LONGEST_NAME = 60
LONGEST_CALL = 100_000

# What would switch the hook off or reach its key. A rewording gets past this: it is only a hint.
_OWN_SUPERVISION = re.compile(
    r"claude-code (off|uninstall|install)|claude-code-off|\.claude/settings|disableAllHooks"
    r"|SAYSO_(TOKEN|URL)|state/sayso"
)
_WARNING = "⚠️ This names the settings or the key of the hook that supervises Claude."


def approval_card(use: ToolUse) -> dict[str, Any]:
    call = call_json(use.tool, use.input)
    arguments = json.dumps(call["arguments"], ensure_ascii=False)
    if len(arguments) > LONGEST_CALL:
        raise UsageError(
            f"This call is too long to show to a person: {len(arguments):,} characters, where "
            f"{LONGEST_CALL:,} fit. Do the work in smaller steps."
        )
    asked = "approve Claude's plan" if use.tool == PLAN_TOOL else f"allow {_name(use.tool)}"
    title = f"{_name(_project(use))}: {asked}{_for_whom(use)}?"
    card: dict[str, Any] = {"title": title, "call": call}
    lines = _location_lines(use)
    if _OWN_SUPERVISION.search(f"{use.folder}/ {arguments}"):
        lines.append(_WARNING)
        card["risk"] = "dangerous"
    match use.tool, call["arguments"]:
        case "Write", _:
            lines.append("If the file exists, this replaces all of it.")
        case "Edit", {"old_string": str(old), "new_string": str(new)}:
            card["operation"] = "\n".join(_diff(old.split("\n"), new.split("\n")))
        case "Bash" | "Monitor" | "Agent", {"description": str(why)} if _fits_as_reason(why):
            card["reason"] = why
    return {**card, "message": "\n".join(lines), **_context(use)}


def question_card(use: ToolUse) -> dict[str, Any]:
    title = f"{_name(_project(use))}: Claude asks{_for_whom(use)}"
    return {"title": title, "message": "\n".join(_location_lines(use)), **_context(use)}


def _fits_as_reason(description: str) -> bool:
    """It is never cut, as a remembered approval overlooks only a reason that repeats it exactly."""
    return bool(description.strip()) and len(description) <= LONGEST_REASON


def _location_lines(use: ToolUse) -> list[str]:
    lines = [f"Claude Code in {_path(use.project)}"]
    if use.folder != use.project:
        lines.append(f"It has moved to {_path(use.folder)}")
    if use.agent_id:
        lines.append(f"Sub-agent: {_name(use.agent_type or 'unnamed')} ({_name(use.agent_id)})")
    if use.id is None:
        lines.append("It is asking at the desk too, and takes whichever answer comes first.")
    return lines


def _diff(old: list[str], new: list[str]) -> Iterator[str]:
    """Every line of both texts, as context that was left out could hide a difference."""
    from difflib import SequenceMatcher  # Only an edit pays for importing it.

    for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            yield from (f" {line}" for line in old[old_from:old_to])
        else:
            yield from (f"-{line}" for line in old[old_from:old_to])
            yield from (f"+{line}" for line in new[new_from:new_to])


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


def _path(path: str) -> str:
    """Claude chooses the names of folders, and one must not pass for several lines."""
    return path if path.isprintable() else json.dumps(path)


def _name(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= LONGEST_NAME:
        return line
    # Whole words go where there are any, as the gateway would not know half a secret for one.
    return f"{line[:LONGEST_NAME].rsplit(' ', 1)[0]}…"
