"""An open page is told of each step that changes what it shows."""

import asyncio
import json

from tests.support.waiting import PATIENCE


async def told_of(lines, name):
    events = (json.loads(line[5:]) async for line in lines if line.startswith("data:"))
    wanted = (event["id"] async for event in events if event["event"] == name)
    return await asyncio.wait_for(anext(wanted), PATIENCE)


async def test_it_hears_of_a_delivery_a_claim_and_going_stale(
    database, telegram, new_gateway, visit
):
    gateway = await new_gateway(telegram, database=database).start()
    ada = await visit(gateway)

    async with ada.http.stream("GET", "/live") as response:
        lines = response.aiter_lines()
        row = await gateway.approval()
        assert await told_of(lines, "delivered") == row["hitlId"]
        await gateway.approve(row)
        await gateway.claim(row)
        assert await told_of(lines, "claimed") == row["hitlId"]
        row = await gateway.approved(claimWithinMs=1)
        assert await told_of(lines, "stale") == row["hitlId"]
