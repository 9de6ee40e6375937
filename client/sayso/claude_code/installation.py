"""The entry that `install` puts in Claude Code's settings."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from sayso.errors import UsageError

SCOPES = ("user", "project", "local")
DEFAULT_TOOLS = ("Bash", "Edit", "Write", "mcp__*", "AskUserQuestion")
# Claude Code's timeout is this much longer than a card's life, so the hook always answers first.
TIMEOUT_MARGIN_SECONDS = 60


def hook_entry(command: Sequence[str], tools: Sequence[str], life_seconds: int) -> dict[str, Any]:
    # Claude Code runs the tool if a hook crashes, times out or is missing, unless told twice
    # not to: exit code 2 covers what the shell sees, and `onFailure` the rest.
    handler = {
        "type": "command",
        "command": f"{shlex.join(command)} || exit 2",
        "timeout": life_seconds + TIMEOUT_MARGIN_SECONDS,
        "onFailure": "block",
    }
    return {"matcher": _matcher(tools), "hooks": [handler]}


def _matcher(tools: Sequence[str]) -> str:
    """Anchored, or `Write` would take in `TodoWrite`."""
    for tool in tools or [""]:
        if not re.fullmatch(r"[\w*-]+", tool, re.ASCII):
            raise UsageError(
                f"--tools: {tool!r} is not a tool's name. Separate names with commas, and use * "
                "for any characters, as in 'Bash,Edit,mcp__github__*'."
            )
    return f"^({'|'.join(tool.replace('*', '.*') for tool in tools)})$"
