"""Calls that are dropped, and calls that are repeated."""

import asyncio

import pytest

from tests.support.grants import pending
from tests.support.mcp import REGION, over_http, token_for
from tests.support.waiting import until

EU = {"answers": [{"selected": ["eu"]}]}


async def ask_and_drop(gateway, agent, how):
    """Hang up on a waiting call once its card is there. `json` is how `sayso mcp` calls."""

    async def ask():
        if how == "json":
            params = {"name": "AskUserQuestion", "arguments": {"questions": REGION}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            headers = {"Authorization": f"Bearer {token_for(agent)}"}
            await gateway.http.post("/mcp", json=message, headers=headers)
        else:
            async with over_http(gateway, agent, how) as model:
                await model.call("AskUserQuestion", questions=REGION)

    call = asyncio.create_task(ask())
    (row,) = await until(lambda: pending(gateway), "the question")
    call.cancel()
    await asyncio.wait([call])
    return row


async def test_a_dropped_call_cancels_nothing_and_its_retry_gets_the_answer(gateway):
    agent = await gateway.register("agent")
    async with over_http(gateway, agent) as model:
        for how in ("auto", "legacy", "json"):
            row = await ask_and_drop(gateway, agent, how)
            retried = await model.call("AskUserQuestion", questions=REGION, wait=0)
            assert (retried["hitlId"], retried["status"]) == (row["hitlId"], "pending")

            await gateway.answer(row, EU)
            await model.call("hitl_list")  # time for a handler that outlived its call to collect
            retried = await model.call("AskUserQuestion", questions=REGION, wait=0)
            assert (retried["hitlId"], retried["response"]) == (row["hitlId"], EU)


@pytest.mark.parametrize("key", [None, "deploy-1"])
async def test_racing_retries_make_one_card_and_no_approval_serves_twice_unasked(
    gateway_on_each_database, key
):
    gateway = gateway_on_each_database
    async with over_http(gateway, await gateway.register("agent")) as model:

        async def race():
            arguments = {"title": "Deploy?", "idempotencyKey": key}
            calls = (model.call("hitl_request_approval", **arguments) for _ in range(3))
            rows = await asyncio.gather(*calls)
            assert len({row["hitlId"] for row in rows}) == 1
            return rows[0]

        first = await race()
        await gateway.approve(first)
        again = await race()

    assert again["status"] == ("answered" if key else "pending")
    assert (again["hitlId"] == first["hitlId"]) == bool(key)


async def test_the_same_words_from_another_agent_are_another_question(gateway):
    for name in ("one", "two"):
        async with over_http(gateway, await gateway.register(name)) as model:
            await model.call("AskUserQuestion", questions=REGION, wait=0)
    assert len(await pending(gateway)) == 2
