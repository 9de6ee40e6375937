"""An approval that is voided or stale keeps its answer, and reads as a yes nowhere."""

from base64 import b64encode
from dataclasses import replace
from datetime import timedelta

import pytest

from gateway.core.logic.views import row_of
from gateway.model.jobs import JobKind
from sayso import AsyncClient
from tests.support.events import listening
from tests.support.gateway import token_of
from tests.support.hooks import add_hook, written
from tests.support.mcp import over_http
from tests.support.waiting import until

SECRET = "whsec_" + b64encode(b"a signing key for the tests only").decode()


async def lapsed(gateway, state):
    if state == "voided":
        row = await gateway.approved()
        await gateway.approval("Deploy v3?", supersedes=row["hitlId"])
    else:
        row = await gateway.approved(claimWithinMs=1)
    await step_of(gateway, row, state)
    return row


async def step_of(gateway, row, name):
    async def found():
        return [step for step in (await gateway.read(row))["timeline"] if step["type"] == name]

    (step,) = await until(found, f"the step {name}")
    return step


async def jobs(gateway):
    return await gateway.ctx.read(lambda tables: tables.outbox.failing(JobKind, None))


@pytest.mark.parametrize("state", ["voided", "stale"])
async def test_no_reader_takes_it_for_a_yes(gateway, visit, state):
    row = await lapsed(gateway, state)

    stored = await gateway.read(row)
    assert (stored["approved"], stored["outcome"]) == (False, row["outcome"])

    assert f"but {state}" in (await gateway.approve(row, by="bob")).json()["error"]["message"]

    waited = await gateway.cli("wait", row["hitlId"])
    assert (waited.code, waited.out) == (75, "")
    assert f"{state}, though it was approved by ada" in waited.err

    async with AsyncClient(gateway.url, token_of("ci")) as client:
        decision = await client.wait(row["hitlId"])
    assert (bool(decision), decision.lapsed, decision.verdict) == (False, state, "approved")

    async with listening(gateway, after="0") as events:
        replayed = await anext(it async for it in events if it["event"] == "hitl:responded")
    assert replayed["data"]["decision"] == state

    ada = await visit(gateway)
    for page in (await ada.open(row), await ada.get("/", view="closed")):
        assert f"Approved by ada, but {state}" in page.text
        assert "look-approved" not in page.response.text


async def test_it_is_stale_from_its_deadline_and_not_from_the_next_sweep(gateway):
    row = await gateway.approved(claimWithinMs=60_000)
    request = await gateway.ctx.read(lambda tables: tables.requests.get(row["hitlId"]))
    earlier = request.resolution.model_copy(
        update={"at": request.resolution.at - timedelta(minutes=2)}
    )

    unswept = row_of(replace(request, resolution=earlier))

    assert (row["approved"], unswept.approved, unswept.claim.state) == (True, False, "stale")


async def test_a_model_is_told_not_to_go_ahead(gateway):
    async with over_http(gateway, await gateway.register("builder")) as model:
        first = await model.call("hitl_request_approval", title="Deploy v2?")
        await gateway.approve(first)
        assert (await model.call("hitl_wait", hitlId=first["hitlId"]))["approved"] is True
        await model.call("hitl_request_approval", title="Deploy v3?", supersedes=first["hitlId"])

        told = await model.call("hitl_wait", hitlId=first["hitlId"])

    assert told["approved"] is False
    assert "voided" in told["next"]
    assert "not a yes" in told["next"]


async def test_the_card_loses_its_tick(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await gateway.approval("Deploy v2?")
    card = await telegram.card("Deploy v2?")
    await gateway.approve(row)
    await telegram.shows(card, "✅ Approved by ada")

    await gateway.approval("Deploy v3?", supersedes=row["hitlId"])

    assert "✅" not in (await telegram.shows(card, "Approved by ada, but voided")).text


async def test_a_hook_and_a_callback_that_are_being_retried_are_dropped(
    database, new_gateway, receiver
):
    gateway = new_gateway(database=database)
    gateway.config["webhooks"] = {"crm": {"url": receiver.url, "secret": SECRET}}
    add_hook(gateway, "deploy", sh="exit 1", filter={"decision": "approved"})
    receiver.statuses = [500] * 10
    await gateway.start()
    row = await gateway.approved(callback="crm")

    async def both_wait():
        return len(await jobs(gateway)) == 2

    await until(both_wait, "both to fail")
    await gateway.approval("Deploy v3?", supersedes=row["hitlId"])

    async def dropped():
        steps = [it for it in (await gateway.read(row))["timeline"] if it["type"] == "dropped"]
        return len(steps) == 2 and {(it["detail"]["kind"], it["detail"]["name"]) for it in steps}

    assert await until(dropped) == {("hook", "deploy"), ("callback", "crm")}
    assert await jobs(gateway) == []
    assert (await gateway.read(row))["stuck"] is False


async def test_an_attempt_that_was_running_is_the_last(new_gateway):
    gateway = new_gateway()
    script = "echo ran >> runs; until [ -e go ]; do sleep 0.02; done; exit 1"
    add_hook(gateway, "deploy", sh=script, filter={"decision": "approved"})
    await gateway.start()
    row = await gateway.approved()
    await written(gateway, "runs")

    await gateway.approval("Deploy v3?", supersedes=row["hitlId"])
    (gateway.folder / "go").touch()

    assert (await step_of(gateway, row, "dropped"))["detail"]["name"] == "deploy"
    assert await written(gateway, "runs") == ["ran"]


async def test_a_fire_that_was_given_up_cannot_be_replayed_once_its_approval_is_void(new_gateway):
    gateway = new_gateway()
    add_hook(gateway, "deploy", sh="exit 1", attempts=1, filter={"decision": "approved"})
    await gateway.start()
    row = await gateway.approved()
    await until(lambda: jobs(gateway), "the hook to fail")

    await gateway.approval("Deploy v3?", supersedes=row["hitlId"])

    await step_of(gateway, row, "dropped")
    assert await jobs(gateway) == []
