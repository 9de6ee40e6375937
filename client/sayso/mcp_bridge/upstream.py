"""Calls to the gateway's `/mcp` or to a gate, as plans, so that they ride out an outage.

The gateway keeps no session: each is one POST, and there is nothing to set up again afterwards.
"""

from urllib.parse import quote

from sayso.errors import GatewayUnreachableError, SaysoError
from sayso.plans import Call, Plan
from sayso.results import Json

_PROTOCOL = "2025-11-25"
_LONGEST_WAIT_SECONDS = 300
_LONGEST_GATE_SECONDS = 3600  # the most that a gate's `wait` or `timeout` can be


def introduce(gate: str | None = None) -> Plan[Json]:
    """The gateway's `serverInfo`, and its `instructions` for this credential."""
    client = {"name": "sayso mcp", "version": "1"}
    params = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client}
    return _request(gate, "initialize", params)


def list_tools(gate: str | None) -> Plan[Json]:
    return _request(gate, "tools/list", {})


def call_through_gate(gate: str, name: str, arguments: Json) -> Plan[Json]:
    """Once it may have arrived it is never sent again, whatever the tool says of itself."""
    params = {"name": name, "arguments": arguments}
    return _request(gate, "tools/call", params, harmless_twice=False)


def call_tool(name: str, arguments: Json, listed: Json) -> Plan[Json]:
    """`listed` is the tool as the gateway lists it, or empty if it does not."""
    return _request(
        None,
        "tools/call",
        {"name": name, "arguments": arguments},
        wait=_wait_seconds(arguments, listed),
        harmless_twice=listed.get("annotations", {}).get("idempotentHint", False),
    )


def _wait_seconds(arguments: Json, listed: Json) -> float:
    properties = listed.get("inputSchema", {}).get("properties", {})
    wait = arguments.get("wait")
    if isinstance(wait, int | float) and 0 <= wait <= _LONGEST_WAIT_SECONDS:
        return wait
    return float(properties.get("wait", {}).get("default", 0))


def _request(
    gate: str | None, method: str, params: Json, *, wait: float = 0, harmless_twice: bool = True
) -> Plan[Json]:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    path = f"/mcp/{quote(gate, safe='')}" if gate else "/mcp"
    takes = _LONGEST_GATE_SECONDS if gate and method != "initialize" else 0
    reply = yield Call("POST", path, message, wait=wait, takes=takes, harmless_twice=harmless_twice)
    if isinstance(error := reply.get("error"), dict):
        raise SaysoError(str(error.get("message")))
    result = reply.get("result")
    if not isinstance(result, dict):
        raise GatewayUnreachableError(
            f"The reply to {method} is not one that Sayso gives. Check SAYSO_URL."
        )
    return result
