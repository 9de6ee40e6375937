import asyncio
import json
from asyncio.subprocess import PIPE

import pytest

from tests.support.claude import model
from tests.support.gateway import SAYSO, Ran, token_of

__all__ = ["model"]


@pytest.fixture
def event():
    """Makes what Claude Code sends a PreToolUse hook. Each has an id of its own."""
    made = []

    def make(tool="Bash", tool_input=None, **others):
        payload = {
            "session_id": "0c5e3f6a-7d1b-4c8e-9a2f-5b6d7e8f9a0b",
            "transcript_path": "/home/ada/.claude/projects/shop/0c5e3f6a.jsonl",
            "cwd": "/home/ada/shop",
            "permission_mode": "default",
            "hook_event_name": "PreToolUse",
            "tool_name": tool,
            "tool_input": {"command": "rm -rf build"} if tool_input is None else tool_input,
            "tool_use_id": f"toolu_{len(made)}",
        }
        made.append({**payload, **others})
        return made[-1]

    return make


class Hook:
    """One run of `sayso claude-code hook`."""

    def __init__(self, process):
        self.process = process

    async def output(self):
        out, err = await self.process.communicate()
        assert self.process.returncode == 0, err
        return json.loads(out) if out else None

    async def decision(self):
        output = (await self.output())["hookSpecificOutput"]
        assert output["hookEventName"] == "PreToolUse"
        return output

    async def denial(self):
        decision = await self.decision()
        assert decision["permissionDecision"] == "deny"
        return decision["permissionDecisionReason"]

    async def allows(self):
        return (await self.decision())["permissionDecision"] == "allow"


@pytest.fixture
def hook():
    async def begin(gateway, sent, *flags, by="ci", **env):
        process = await gateway.begin_cli("claude-code", "hook", *flags, by=by, **env)
        process.stdin.write(sent if isinstance(sent, bytes) else json.dumps(sent).encode())
        process.stdin.close()
        return Hook(process)

    return begin


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


@pytest.fixture
def sayso_in(project):
    """Runs `sayso claude-code ...` in the project, with the gateway's own temporary home."""

    async def run(gateway, *args, **env):
        env = gateway.env(**{"SAYSO_URL": gateway.url, "SAYSO_TOKEN": token_of("ci"), **env})
        process = await asyncio.create_subprocess_exec(
            SAYSO, "claude-code", *args, env=env, cwd=project, stdout=PIPE, stderr=PIPE
        )
        out, err = await process.communicate()
        return Ran(process.returncode, out.decode(), err.decode())

    return run
