"""Calls that are dropped, and calls that are repeated."""

import asyncio

from tests.support.grants import pending
from tests.support.mcp import REGION, over_http, token_for
from tests.support.waiting import until

EU = {"answers": [{"selected": ["eu"]}]}


async def drop(gateway, asking):
    """Give up on a waiting call once its card is there."""
    call = asyncio.create_task(asking)
    (row,) = await until(lambda: pending(gateway), "the question")
    call.cancel()
    await asyncio.wait([call])
    return row


async def retries_find(row, gateway, model):
    retried = await model.call("AskUserQuestion", questions=REGION, wait=0)
    assert (retried["hitlId"], retried["status"]) == (row["hitlId"], "pending")

    await gateway.answer(row, EU)
    await gateway.approval()  # a write, behind that of any handler that outlived its call
    await model.call("hitl_list")
    retried = await model.call("AskUserQuestion", questions=REGION, wait=0)
    assert (retried["hitlId"], retried["response"]) == (row["hitlId"], EU)

    asked_anew = await model.call("AskUserQuestion", questions=REGION, wait=0)
    assert asked_anew["status"] == "pending"


async def test_a_call_that_times_out_cancels_nothing_and_its_retry_gets_the_answer(gateway):
    async with over_http(gateway, await gateway.register("agent")) as model:
        row = await drop(gateway, model.call("AskUserQuestion", questions=REGION))
        await retries_find(row, gateway, model)

    async with over_http(gateway, await gateway.register("another")) as model:
        await model.call("AskUserQuestion", questions=REGION, wait=0)
    assert len(await pending(gateway, kind="question")) == 2


async def test_the_same_holds_for_a_connection_that_is_cut(gateway):
    agent = await gateway.register("agent")
    params = {"name": "AskUserQuestion", "arguments": {"questions": REGION}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Authorization": f"Bearer {token_for(agent)}"}

    row = await drop(gateway, gateway.http.post("/mcp", json=message, headers=headers))

    async with over_http(gateway, agent) as model:
        await retries_find(row, gateway, model)


async def test_racing_retries_make_one_card_and_an_approval_serves_twice_only_by_its_key(
    gateway_on_each_database,
):
    gateway = gateway_on_each_database
    async with over_http(gateway, await gateway.register("agent")) as model:

        async def race(**key):
            calls = (model.call("hitl_request_approval", title="Deploy?", **key) for _ in range(3))
            rows = await asyncio.gather(*calls)
            assert len({row["hitlId"] for row in rows}) == 1
            return rows[0]

        await gateway.approve(await race())
        assert (await race())["status"] == "pending"

        await gateway.approve(await race(idempotencyKey="v2"))
        assert (await race(idempotencyKey="v2"))["status"] == "answered"
        conflict = await model.error("hitl_request_approval", title="Drop?", idempotencyKey="v2")
        assert (conflict["code"], conflict["param"]) == ("idempotency_conflict", "idempotencyKey")


async def test_the_same_holds_for_an_older_client_whose_calls_go_to_any_replica(
    new_gateway, postgres
):
    database = postgres.new_database()
    first, second = new_gateway(database=database), new_gateway(database=database)
    second.config["dataDir"] = str(first.folder / "data")
    await first.start()
    await second.start()

    async with over_http(first, await first.register("agent"), "legacy", second) as model:
        row = await drop(first, model.call("AskUserQuestion", questions=REGION))
        await retries_find(row, second, model)
