"""The gateway's processor time for a call that a gate passes without asking."""

import sys
from pathlib import Path

import uvloop

from benchmarks import servers
from benchmarks.comparison import Comparison
from benchmarks.connections import with_socket
from benchmarks.effort import Effort
from benchmarks.servers import ASKING_KEY, Server

ALLOWED_MS = 5.0
_TURNS_A_ROUND = 5
_HEADERS = {"Accept": "application/json", "MCP-Protocol-Version": "2025-11-25"}
_LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
_REFUND = {"name": "refund", "arguments": {"order": 1187, "eur": 40}}
_CALL = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": _REFUND}


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    command = [sys.executable, "-m", "gateway.app.demo.payments", str(folder / "refunds.txt")]
    gate = {"command": command, "keys": ["asker"], "pass": ["refund"]}
    with servers.sayso(folder, gates={"payments": gate}) as sayso:
        cpu_ms = uvloop.run(_measure(sayso, effort))
    measure = "a call that a gate passes, CPU ms"
    return [Comparison(measure, [ALLOWED_MS], cpu_ms, at_most=1, beside="allowed")]


async def _measure(sayso: Server, effort: Effort) -> list[float]:
    cpu_ms = []
    async with with_socket(sayso, ASKING_KEY) as agent:
        await agent.call("POST", "/mcp/payments", _LIST, _HEADERS)  # waits for the server to start
        for _ in range(effort.rounds * _TURNS_A_ROUND):
            before = sayso.cpu_seconds()
            for _ in range(effort.calls):
                reply = await agent.call("POST", "/mcp/payments", _CALL, _HEADERS)
                if reply["result"]["isError"]:
                    raise RuntimeError(f"The call failed: {reply}")
            cpu_ms.append(1000 * (sayso.cpu_seconds() - before) / effort.calls)
    return cpu_ms
