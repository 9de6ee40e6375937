"""Calls to the gateway's `/mcp`, as plans, so they ride out an outage as the SDK's others do.

The gateway keeps no session: each is one POST, and there is nothing to set up again afterwards.
"""

from sayso.errors import GatewayUnreachableError
from sayso.plans import Call, Plan
from sayso.results import Json

_PROTOCOL = "2025-11-25"
_LONGEST_WAIT_SECONDS = 300


def introduce() -> Plan[Json]:
    """The gateway's `serverInfo`, and its `instructions` for this credential."""
    client = {"name": "sayso mcp", "version": "1"}
    params = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client}
    return _request("initialize", params)


def list_tools() -> Plan[Json]:
    return _request("tools/list", {})


def call_tool(name: str, arguments: Json, listed: Json) -> Plan[Json]:
    """`listed` is the tool as the gateway lists it, or empty if it does not."""
    return _request(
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
    method: str, params: Json, *, wait: float = 0, harmless_twice: bool = True
) -> Plan[Json]:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    reply = yield Call("POST", "/mcp", message, wait=wait, harmless_twice=harmless_twice)
    result = reply.get("result")
    if not isinstance(result, dict):
        raise GatewayUnreachableError(
            f"The reply to {method} is not one that Sayso gives. Check SAYSO_URL."
        )
    return result
