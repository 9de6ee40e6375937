"""The MCP server behind the gate. It outlives every gateway, and notes each run of its tool."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web

GATE = "bank"
_SECONDS_A_TRY = 0.5  # so that an approval may come during a try, or between two
_PAY = {
    "name": "pay",
    "inputSchema": {"type": "object", "properties": {"job": {"type": "string"}}},
}
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": GATE, "version": "1"},
}


@dataclass(frozen=True)
class Run:
    replica: int
    had_approval: bool  # someone who may had approved it by then


class Bank:
    def __init__(self):
        self.calls = {}  # each story, by its job
        self.runs = defaultdict(list)  # by the job
        self.app = web.Application()
        self.app.router.add_post("/mcp", self._take)

    def configure(self, gateway, url):
        server = {"url": f"{url}/mcp", "headers": {"Replica": "${REPLICA}"}}
        gateway.config["gates"] = {GATE: {**server, "keys": ["ci"], "wait": _SECONDS_A_TRY}}

    async def _take(self, request):
        try:
            message = await request.json()
        except ConnectionError:  # its caller was killed
            return web.Response(status=400)
        if "id" not in message:
            return web.Response(status=202)
        match message["method"]:
            case "initialize":
                said = {"result": _HELLO}
            case "tools/list":
                said = {"result": {"tools": [_PAY]}}
            case "tools/call":
                job = message["params"]["arguments"]["job"]
                said = {"result": await self._pay(job, int(request.headers["Replica"]))}
            case _:
                said = {"error": {"code": -32601, "message": "Method not found"}}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **said})

    async def _pay(self, job, replica):
        call = self.calls[job]
        had_approval = any(ending.verdict == "approved" for ending in call.tried)
        self.runs[job].append(Run(replica, had_approval))
        if call.script.stalls and had_approval:
            await call.may_finish.wait()
        await asyncio.sleep(call.seconds_to_run)
        return {"content": [{"type": "text", "text": f"Paid for {job}"}]}
