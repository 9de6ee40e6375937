"""A key's agents last only as long as the token that registered them."""

import sqlite3
from contextlib import closing

import pytest

from gateway.model.tokens import hash_token
from tests.support.formats import FORMATS, load_dump
from tests.support.gateway import token_of
from tests.support.responses import add_helper
from tests.support.turns import add_role
from tests.support.waiting import until

RENEWED = {"token": token_of("renewed")}


async def works(gateway, agent):
    return (await gateway.call("GET", "/v1/requests", by=agent)).status_code == 200


async def restart_with(gateway, **changes):
    await gateway.stop()
    gateway.config["keys"][0].update(changes)
    await gateway.start()


async def test_agents_end_with_their_keys_token_and_nothing_else_does(gateway_on_each_database):
    gateway = gateway_on_each_database
    parent = await gateway.register("parent")
    child = await gateway.register("child", by=parent)
    anothers = await gateway.register("bystander", by="other")
    planted, own = await gateway.question(by=child), await gateway.approval()
    await restart_with(gateway)
    assert await works(gateway, child)

    await restart_with(gateway, **RENEWED)

    assert [await works(gateway, it) for it in (parent, child, anothers)] == [False, False, True]
    assert (await gateway.read(planted))["requestStatus"] == "cancelled"
    assert (await gateway.read(own, by=RENEWED))["requestStatus"] == "pending"
    seen = await gateway.call("GET", f"/v1/agents/{child['agentId']}", by=RENEWED)
    assert seen.json()["status"] == "ended"
    assert await works(gateway, await gateway.register("successor", by=RENEWED))


@pytest.mark.parametrize("change", [{"name": "renamed"}, RENEWED])
async def test_they_stay_ended_when_the_key_comes_back(gateway, change):
    agent = await gateway.register("planner")

    await restart_with(gateway, **change)
    await restart_with(gateway, name="ci", token=token_of("ci"))

    assert not await works(gateway, agent)


async def test_they_end_when_the_local_key_is_made_again(new_gateway):
    gateway = new_gateway()
    del gateway.config["keys"]
    await gateway.start()
    key_file = gateway.folder / "data" / "local.key"
    agent = await gateway.register("planner", by={"token": key_file.read_text().strip()})

    await gateway.stop()
    key_file.unlink()
    await gateway.start()

    assert not await works(gateway, agent)


async def test_a_replica_with_the_old_token_makes_no_agent_that_outlives_it(postgres, new_gateway):
    database = postgres.new_database()
    old, new = new_gateway(database=database), new_gateway(database=database)
    new.config["dataDir"] = str(old.folder / "data")  # for its encryption key
    new.config["keys"][0].update(RENEWED)
    await old.start()
    await new.start()

    late = await old.register("late")

    assert not await works(new, late)


async def test_an_agent_of_the_released_version_goes_on_until_the_token_changes(new_gateway):
    gateway = new_gateway()
    agent = {"token": "sayso_agent_of-the-released-version"}
    with closing(sqlite3.connect(load_dump(FORMATS[1], gateway) / "sayso.db")) as db, db:
        db.execute("UPDATE agents SET token_hash = ? WHERE rowid = 1", [hash_token(agent["token"])])
    await gateway.start()
    assert await works(gateway, agent)

    await restart_with(gateway, **RENEWED)

    assert not await works(gateway, agent)


async def test_a_session_goes_on_only_by_a_message_under_the_new_token(new_gateway):
    gateway = await add_helper(new_gateway()).start()
    body = {"model": "helper", "input": "free_text"}
    waiting = (await gateway.call("POST", "/v1/responses", body)).json()
    (question,) = [item for item in waiting["output"] if item["type"] == "input_request"]

    await restart_with(gateway, **RENEWED)

    assert (await gateway.read({"hitlId": question["hitl_id"]}))["requestStatus"] == "cancelled"
    more = {"previous_response_id": waiting["id"], "input": "Go on."}
    went_on = await gateway.call("POST", "/v1/responses", more, by=RENEWED)
    assert went_on.json()["status"] == "completed"
    assert "Go on." in went_on.text


async def test_a_turn_that_the_old_token_queued_never_runs(new_gateway):
    gateway = new_gateway()
    gateway.config["keys"][0]["roles"] = ["helper"]
    add_role(gateway, "helper", run=["./not-installed-yet"])
    await gateway.start()
    body = {"model": "helper", "input": "Go.", "background": True}
    queued = (await gateway.call("POST", "/v1/responses", body)).json()
    await gateway.stop()
    add_role(gateway, "helper", "touch ran")

    await restart_with(gateway, **RENEWED)

    async def ending():
        seen = (await gateway.call("GET", f"/v1/responses/{queued['id']}", by=RENEWED)).json()
        return seen if seen["status"] not in ("queued", "in_progress") else None

    assert (await until(ending, "the queued turn to end"))["status"] == "failed"
    assert not (gateway.folder / "ran").exists()
