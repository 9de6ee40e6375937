"""A passed call skips the SDK's server, and must not be told apart from one that does not."""

from mcp.types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tests.support.gates import at_gate, set_gate
from tests.support.waiting import until


def post(gateway, protocol, tool="balance", arguments=None, **headers):
    params = {"name": tool, "arguments": arguments}
    if protocol in MODERN_PROTOCOL_VERSIONS:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": protocol,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    usual = {"mcp-protocol-version": protocol, "mcp-method": "tools/call", "mcp-name": tool}
    message = {"jsonrpc": "2.0", "id": "7", "method": "tools/call", "params": params}
    return gateway.call("POST", "/mcp/bank", message, headers=usual | headers)


async def test_its_answer_is_the_sdks_own_in_every_version(gated):
    await set_gate(gated, **{"pass": ["*"]})
    for protocol in KNOWN_PROTOCOL_VERSIONS:
        for tool in ("balance", "leak", "rob"):
            call = (gated, protocol, tool, {"of": None, "é": [1.5]})
            short, long = await post(*call), await post(*call, origin=gated.url)

            assert "result" in short.json()
            assert short.json() == long.json()


async def test_what_the_sdk_refuses_runs_nothing(gated, bank):
    (modern,) = MODERN_PROTOCOL_VERSIONS
    refusals = [
        await post(gated, modern, **{"mcp-name": "pay"}),
        await post(gated, "1999-01-01"),
        await post(gated, "2025-11-25", arguments=[1]),
        await post(gated, modern, origin="https://elsewhere.example"),
        await post(gated, modern, accept="text/html"),
    ]

    assert not any('"result"' in refusal.text for refusal in refusals)
    assert bank.calls == []


async def test_it_is_cancelled_at_the_server_if_its_caller_hangs_up(gated, bank):
    await set_gate(gated, **{"pass": ["slow"]})
    async with at_gate(gated) as agent:
        call = agent.begin("slow")
        await until(lambda: bank.calls, "the tool to start")
        call.cancel()

        await until((bank.folder / "cancelled").exists, "the server to be told")
