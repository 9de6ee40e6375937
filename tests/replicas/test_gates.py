"""A held call whose tries reach different replicas."""

import asyncio

import pytest

from tests.support.gates import SHORT, at_gate, bank, pending, result_of, said
from tests.support.processes import is_running
from tests.support.replicas import start_all, until_ready
from tests.support.waiting import until

__all__ = ["bank"]


@pytest.fixture
def pair(bank, new_replicas):
    return [bank.put_behind(replica) for replica in new_replicas(count=2)]


async def test_tries_on_both_replicas_share_one_request_one_run_and_one_result(pair, bank):
    first, second = await start_all(pair)
    async with at_gate(first) as here, at_gate(second) as there:
        await asyncio.gather(here.tools(), there.tools())
        calls = [agent.begin("slow", eur=40) for agent in (here, there, here, there)]
        await second.approve(await pending(first))
        await until(lambda: bank.calls, "the tool to start")
        await asyncio.gather(here.tools(), there.tools())
        bank.let_slow_finish()

        assert [said(result) for result in await asyncio.gather(*calls)] == ["slow is done"] * 4
        assert bank.calls == [("slow", {"eur": 40})]


async def test_a_result_outlasts_an_outage_of_the_database(relay, bank, new_replicas):
    (gateway,) = new_replicas(count=1)
    gateway.config["database"] = relay.url
    async with at_gate(await bank.put_behind(gateway).start()) as agent:
        call = agent.begin("slow")
        row = await pending(gateway)
        await gateway.approve(row)
        await until(lambda: bank.calls, "the tool to start")
        relay.cut()
        bank.let_slow_finish()
        assert "cannot use its database" in said(await call, is_error=True)
        relay.mend()

        await until_ready([gateway])
        assert await agent.call("slow") == "slow is done"

    assert len(bank.calls) == 1


async def test_one_card_admits_a_changed_tool_on_both(pair, bank):
    first, second = await start_all(pair)
    async with at_gate(first) as here, at_gate(second) as there:
        await here.tools()
        bank.change_tools({"name": "lend", "inputSchema": {"type": "object"}})
        assert not any("lend" in it for it in await asyncio.gather(here.tools(), there.tools()))

        await first.approve(await pending(first, "admission"))
        assert "lend" in await there.tools()


async def test_a_result_is_kept_for_another_replica_and_a_killed_ones_call_is_unknown(pair, bank):
    first, second = pair
    first.config["gates"]["bank"]["wait"] = SHORT
    await first.spawn()
    await second.start()
    async with at_gate(first) as here, at_gate(second) as there:

        async def start_on_the_first(number):
            await here.tools()
            await here.error("slow", number=number)
            row = await pending(second)
            await second.approve(row)
            assert "the tool is running" in await here.error("slow", number=number)
            await until(lambda: len(bank.calls) == number, "the tool to start")
            return row

        row = await start_on_the_first(1)
        bank.let_slow_finish()
        await result_of(second, row)
        assert await there.call("slow", number=1) == "slow is done"

        (bank.folder / "go").unlink()
        row = await start_on_the_first(2)
        call = there.begin("slow", number=2)
        await first.kill()
        assert "The outcome is unknown" in said(await call, is_error=True)

    assert (await result_of(second, row))["unknown"]
    assert len(bank.calls) == 2
    await until(lambda: sum(map(is_running, bank.process_ids)) == 1, "the orphan to be ended")
