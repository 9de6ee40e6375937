"""The PreToolUse hook. Whatever goes wrong, it ends with a denial, and in time."""

import math
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from sayso.calls.opening import WITHDRAW_SECONDS
from sayso.claude_code import switch
from sayso.claude_code.installation import TIMEOUT_MARGIN_SECONDS
from sayso.claude_code.supervising import Permission, Terms, denial_for, supervise
from sayso.claude_code.tool_use import EVENT, ToolUse
from sayso.drivers import perform
from sayso.endpoint import Endpoint
from sayso.errors import UsageError
from sayso.results import Json

RETRY_SECONDS = 10


def answer_hook(terms: Terms, url: str | None, token_file: Path | None) -> Json | None:
    """What to print for the event on standard input. None leaves the call to Claude Code."""
    try:
        _set_alarm(terms.life_seconds + TIMEOUT_MARGIN_SECONDS / 2)
        sent = sys.stdin.buffer.read()
        if switch.is_off():
            return None
        use = ToolUse.from_hook(sent, os.environ.get("CLAUDE_PROJECT_DIR"))
        return _output(perform(find_gateway(url, token_file), supervise(use, terms)))
    except Exception as error:
        # This part is shown to the user. The model is not told how to switch the hook off.
        notice = f"Sayso denied this call: {error} `sayso claude-code off` stops it asking."
        return {**_output(denial_for(error)), "systemMessage": notice}
    finally:
        signal.alarm(0)


def find_gateway(url: str | None, token_file: Path | None) -> Endpoint:
    return Endpoint.resolve(url, _token_in(token_file) if token_file else None, RETRY_SECONDS)


def _token_in(path: Path) -> str:
    try:
        token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise UsageError(f"The token file {path} cannot be read: {error.strerror}.") from None
    if not token:
        raise UsageError(f"The token file {path} is empty. Put a key's token in it.")
    return token


def _set_alarm(seconds: float) -> None:
    """For what no other limit covers, such as input that never ends or a reply that trickles."""

    def give_up(number: int, frame: FrameType | None) -> None:
        signal.alarm(WITHDRAW_SECONDS)  # withdrawing the card may hang in the same way
        # Not a TimeoutError, which httpx would take for its socket's, and try again.
        raise RuntimeError("The hook ran out of time.")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(math.ceil(seconds))


def _output(permission: Permission) -> Json:
    output: dict[str, Any] = {
        "hookEventName": EVENT,
        "permissionDecision": "allow" if permission.allowed else "deny",
        "permissionDecisionReason": permission.reason,
    }
    if permission.updated_input is not None:
        output["updatedInput"] = permission.updated_input
    return {"hookSpecificOutput": output}
