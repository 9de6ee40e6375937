import asyncio

import pytest

from tests.support.grants import (
    allowed,
    ask,
    change,
    check,
    give,
    listed,
    ok,
    pending,
    read_grant,
    subject_of,
)

ROUNDS = 4
RACERS = 8


@pytest.fixture
def gateway(gateway_on_each_database):
    return gateway_on_each_database


def checks(gateway, capability, agent):
    return [allowed(gateway, capability, agent) for _ in range(RACERS)]


async def test_the_last_call_of_a_grant_has_one_winner(gateway):
    agent = await gateway.register("Agent")
    for _ in range(ROUNDS):
        for subject in (subject_of(agent), "role:default"):
            await ok(give(gateway, subject, "a:b", maxCalls=1), 201)

        assert sum(await asyncio.gather(*checks(gateway, "a:b", agent))) == 2


async def test_a_check_comes_wholly_before_a_revocation_or_fails(gateway):
    agent = await gateway.register("Agent")
    for position in range(ROUNDS):
        grant = await ok(give(gateway, subject_of(agent), "a:b"), 201)
        racers = checks(gateway, "a:b", agent)
        racers.insert(position, ok(change(gateway, "revoke", grant)))

        results = await asyncio.gather(*racers)

        revoked = results.pop(position)
        assert sum(results) == revoked["calls"] == (await read_grant(gateway, grant))["calls"]


async def test_many_misses_open_one_card_even_while_it_is_being_approved(gateway):
    agents = [await gateway.register(f"Agent {n}", sessionId="s") for n in range(RACERS)]

    def misses(capability):
        return [ok(check(gateway, capability, by, ask=True, scope="session:s")) for by in agents]

    for capability in map("tool:{}".format, range(ROUNDS)):
        missed = await asyncio.gather(*misses(capability))
        (row,) = await pending(gateway)
        assert {each["hitlId"] for each in missed} == {row["hitlId"]}

        racers = misses(capability)
        await asyncio.gather(*racers[:3], ok(gateway.approve(row)), *racers[3:])
        assert await pending(gateway) == []


async def test_no_grant_outlives_a_run_that_ends_while_it_is_approved(gateway):
    for run in map("r{}".format, range(ROUNDS)):
        row = await ok(ask(gateway, ["a:b"], scope=f"run:{run}"), 201)

        await asyncio.gather(
            ok(gateway.approve(row)), ok(gateway.call("POST", f"/v1/runs/{run}/end"))
        )

    assert [grant["status"] for grant in await listed(gateway, status="all")] == ["ended"] * ROUNDS
