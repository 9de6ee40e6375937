"""The real Claude Code CLI's surroundings: a scripted model on loopback, and a home of its own."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest
from aiohttp import web

from tests.support.gateway import free_port


def bundled_cli():
    """The one in the Agent SDK's wheel, never whichever this machine has installed."""
    return Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"


class ScriptedModel:
    """Uses the tools of its script, one a turn, and then says "Done."

    A conversation follows the script of the first prompt found in its opening message.
    """

    def __init__(self):
        self.scripts = {}  # a list of (tool, input) by prompt
        self.before_step = {}  # what to await once so many tools have been used
        self.results = {}  # each tool result that it was sent, by the id of the use
        self.received = ""  # the body of every call

    async def start(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_post("/v1/messages", self._reply)
        self._runner, port = web.AppRunner(app), free_port()
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.url = f"http://127.0.0.1:{port}"
        return self

    async def stop(self):
        await self._runner.cleanup()

    def env(self, home):
        """What keeps the CLI offline and away from any real settings."""
        return {
            "HOME": str(home),
            "CLAUDE_CONFIG_DIR": str(home / "claude-config"),
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_TMPDIR": str(home),
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        }

    def told(self):
        """The text of each tool result so far."""
        return [json.dumps(result["content"]) for result in self.results.values()]

    async def _reply(self, request):
        self.received += await request.text()
        messages = (await request.json())["messages"]
        results = [
            block
            for message in messages
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        ]
        self.results |= {result["tool_use_id"]: result for result in results}
        if prepare := self.before_step.pop(len(results), None):
            await prepare()
        events = _events(*self._next_block(json.dumps(messages[0]), len(results)))
        text = "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events)
        return web.Response(text=text, content_type="text/event-stream")

    def _next_block(self, opening, step):
        for number, (prompt, script) in enumerate(self.scripts.items()):
            if prompt in opening and step < len(script):
                tool, tool_input = script[step]
                use = {"type": "tool_use", "id": f"toolu_{number}_{step}", "name": tool}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(tool_input)}
                return {**use, "input": {}}, delta, "tool_use"
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"


def _events(block, delta, stop_reason):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{block.get('id')}", "type": "message", "role": "assistant"}
    message |= {"model": "scripted", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


@pytest.fixture
async def model():
    model = await ScriptedModel().start()
    yield model
    await model.stop()
