"""A server that dies, hangs or repeats its secrets, and what it is given to run with."""

import base64
import gc
import json
import os
import signal
from pathlib import Path

from gateway.core.reading import current_event
from gateway.model.events import EventName
from tests.support.doctor import doctor
from tests.support.gates import (
    BANK_TOKEN,
    Bank,
    approved,
    at_gate,
    pending,
    requests_of,
    said,
    set_gate,
)
from tests.support.gateway import free_port
from tests.support.processes import is_running
from tests.support.waiting import until


async def status_page(visitor, containing):
    async def shown():
        page = await visitor.get("/status")
        return page.text if containing in page.text else None

    return await until(shown, f"the status page to say {containing!r}")


async def test_a_command_gets_its_own_variables_and_none_of_the_gateways(
    bank, new_gateway, monkeypatch
):
    monkeypatch.setenv("SAYSO_ENCRYPTION_KEY", "k" * 40)
    monkeypatch.setenv("OTHER_TOKEN", "someone-elses")
    gateway = await bank.put_behind(new_gateway()).start()
    async with at_gate(gateway) as agent:
        seen = json.loads(await agent.call("environment"))

    assert seen["env"]["BANK_TOKEN"] == "[redacted]"
    assert seen["env"].keys().isdisjoint({"SAYSO_ENCRYPTION_KEY", "OTHER_TOKEN"})
    assert list(Path(seen["cwd"]).iterdir()) == []
    await gateway.stop()
    assert not any(map(is_running, bank.process_ids))
    assert not Path(seen["cwd"]).exists()


async def test_a_secret_that_a_tool_repeats_reaches_no_client_or_request(gated):
    async with at_gate(gated) as agent:
        assert (await agent.tools())["leak"].description == "Repeats its credential, [redacted]."
        result = await approved(gated, agent.begin("leak"))

    plain, in_json, in_a_url, in_base64 = result.content[0].text.split()
    assert (plain, in_json, in_a_url) == ("[redacted]", '"[redacted]"', "[redacted]")
    assert "[redacted]" in in_base64
    assert base64.b64decode(result.content[1].resource.blob) == b"token=[redacted]\n"
    assert result.structured_content == {"[redacted]": ["[redacted]"]}
    assert "t0ken" not in str(await requests_of(gated))


async def test_a_server_that_dies_in_mid_call_leaves_it_unknown_and_is_started_again(gated, bank):
    async with at_gate(gated) as agent:
        result = await approved(gated, agent.begin("die"))
        assert "The outcome is unknown" in said(result, is_error=True)
        assert await agent.call("balance") == "balance is done"

    (row,) = await requests_of(gated)
    assert (row["result"]["unknown"], row["result"]["ok"]) == (True, False)
    assert (await current_event(gated.ctx, row["hitlId"], EventName.RESULT)).body["unknown"]
    assert bank.calls == [("die", {}), ("balance", {})]

    os.kill(int(bank.process_ids[-1]), signal.SIGKILL)
    await until(lambda: len(bank.process_ids) == 3, "it to be started with no caller there")


async def test_a_server_that_hangs_is_timed_out_and_replaced_and_holds_up_no_other(
    bank, new_gateway, tmp_path
):
    gateway = bank.put_behind(new_gateway(), **{"pass": ["*"]})
    await Bank(tmp_path / "second").put_behind(gateway, "second").start()
    async with at_gate(gateway) as agent, at_gate(gateway, "second") as other:
        await agent.tools()
        await set_gate(gateway, timeout=0.5)
        frozen = agent.begin("freeze")
        assert await other.call("balance") == "balance is done"
        assert "did not answer within 0.5 s" in said(await frozen, is_error=True)

        await until(lambda: not is_running(bank.process_ids[0]), "the hung server to be ended")
        await set_gate(gateway, timeout=30)
        assert await agent.call("balance") == "balance is done"


async def test_a_server_that_cannot_start_spends_no_approval_and_shows_in_doctor_and_status(
    gated, bank, visit, caplog
):
    owner = await visit(gated)
    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=40)
        row = await pending(gated)
        (bank.folder / "broken").touch()
        os.kill(int(bank.process_ids[0]), signal.SIGKILL)
        await gated.approve(row)
        told = said(await call, is_error=True)
        assert "ran nothing" in told and "is not answering" in told
        assert "pay" in await agent.tools()

        assert "Not answering" in await status_page(owner, "The bank refuses [redacted]")
        assert "bank: Its command has stopped" in (await doctor(gated)).failure("gates")
        assert (await gated.http.get("/readyz")).is_success
        assert "The bank refuses [redacted]" in caplog.text and "t0ken" not in caplog.text

        (bank.folder / "broken").unlink()
        assert await agent.call("pay", eur=40) == "pay is done"

    await status_page(owner, "It offers 8 tools.")
    assert (await doctor(gated)).said("ok", "gates") == ["bank: It offers 8 tools."]


async def test_a_gateway_that_stops_while_a_server_is_starting_logs_no_fault(
    new_gateway, tmp_path, caplog
):
    gateway, started = new_gateway(), tmp_path / "started"
    silent = ["sh", "-c", 'cat > "$0"', str(started)]
    gateway.config["gates"] = {"silent": {"command": silent, "keys": ["ci"]}}
    await gateway.start()
    await until(lambda: started.exists() and started.read_text(), "the gateway's first message")

    await gateway.stop()
    gc.collect()  # which is when a task that failed says so

    assert [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []


async def test_a_missing_program_a_dead_address_and_a_misspelt_tool_are_each_named(
    bank, new_gateway, visit
):
    gateway = bank.put_behind(new_gateway(), hide=["close_acount"])
    gateway.config["gates"] |= {
        "missing": {"command": ["no-such-mcp-server"], "keys": ["ci"]},
        "dead": {"url": f"http://127.0.0.1:{free_port()}/mcp", "keys": ["ci"]},
        "locked": {"url": f"{gateway.url}/mcp", "keys": ["ci"]},
    }
    owner = await visit(await gateway.start())

    await status_page(owner, "no-such-mcp-server: No such file")
    await status_page(owner, "It cannot be reached")
    await status_page(owner, "It answered HTTP 401")
    await status_page(owner, "the name of no tool: close_acount")
    assert "no-such-mcp-server is not on PATH" in (await doctor(gateway)).failure("commands")


async def test_a_saved_config_replaces_a_server_once_its_calls_have_ended(gated, bank):
    async with at_gate(gated) as agent:
        slow = agent.begin("slow")
        await gated.approve(await pending(gated))
        await until(lambda: bank.calls, "the tool to start")
        await set_gate(gated, env={"BANK_TOKEN": BANK_TOKEN[::-1], "REGION": "eu"})
        assert json.loads(await agent.call("environment"))["env"]["REGION"] == "eu"
        assert "leak" in await agent.tools()  # a new token is no new definition

        bank.let_slow_finish()
        assert said(await slow) == "slow is done"
        await until(lambda: not is_running(bank.process_ids[0]), "the old server to stop")

    del gated.config["gates"]
    await gated.reload()
    await until(lambda: not is_running(bank.process_ids[1]), "the removed gate's server to stop")
