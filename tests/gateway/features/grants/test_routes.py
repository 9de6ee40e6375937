"""Grants and remembered approvals on a route."""

import pytest

from tests.support.grants import THREE, ask, error_of, hours_of, listed, ok, read_grant

SAME = {"operation": "make deploy", "remember": {"key": "deploy", "forMs": 60_000}}
REMEMBER = {"actionId": "approve_and_remember"}


def with_routes(gateway):
    gateway.add_key("boss", supervisor={"runs": ["*"]})
    gateway.config["routes"] = {
        "pair": [{"to": ["owners"], "approvalsNeeded": 2}],
        "pair-later": [
            {"to": ["owners"], "timeout": "1h"},
            {"to": ["owners"], "approvalsNeeded": 2},
        ],
        "advised": [{"to": ["supervisor:*"], "timeout": "1h"}, {"to": ["owners"]}],
        "bob": [{"to": ["person:bob"]}],
    }
    return gateway


@pytest.fixture
async def gateway(new_gateway):
    return await with_routes(new_gateway()).start()


def approving(*capabilities, **life):
    return {"actionId": "approve", "capabilities": capabilities, **life}


async def test_two_owners_grant_only_what_both_approved_for_the_shorter_life(gateway):
    row = await ok(ask(gateway, THREE, route="pair"), 201)
    await ok(gateway.answer(row, approving(*THREE)), 202)
    await ok(gateway.answer(row, approving(*THREE[:2], lifeHours=2)), 202)
    await error_of(gateway.answer(row, approving(THREE[2]), "bob"), 422)
    assert await listed(gateway) == []

    row = await ok(gateway.answer(row, approving(*THREE[1:], lifeHours=100), "bob"))

    grant = await read_grant(gateway, row["outcome"])
    assert (grant["capabilities"], hours_of(grant)) == ([THREE[1]], 2)
    assert row["outcome"]["approved"] == {"n": 1, "of": 3}


async def test_the_card_tells_the_second_owner_what_the_first_allowed(slack, new_gateway):
    gateway = await with_routes(new_gateway(slack)).start()
    row = await ok(ask(gateway, THREE, route="pair"), 201)
    await slack.press(await slack.card("newsletter"), "email:send", by="bob")
    await ok(gateway.answer(row, approving("email:send", lifeHours=1)), 202)
    card = await slack.card("so far allow at most email:send, for 1 hour")

    await slack.press(await slack.shows(card, "choice of bob"), "Approve", by="bob")
    await slack.told("bob", "None of these capabilities")
    await slack.press(slack.now(card), "email:send", by="bob")
    await slack.press(await slack.shows(card, "pick how long"), "Approve", by="bob")

    assert "Granted for 1 hour: email:send" in (await slack.closed(card)).text


async def test_a_grant_request_does_not_wait_for_a_tier_of_machines(gateway):
    row = await ok(ask(gateway, THREE, route="advised", runId="r1"), 201)

    assert row["tier"] == 1
    await error_of(gateway.approve(row, "boss"), 403)
    await ok(gateway.approve(row))
    assert await listed(gateway, by="boss") == []


async def test_a_remembered_approval_skips_no_floor_no_exclusion_and_no_other_route(gateway):
    await ok(gateway.answer(await gateway.approval(**SAME), REMEMBER))

    for barred in ({"approvalsNeeded": 2}, {"notBy": ["ada"]}, {"route": "pair-later"}):
        row = await gateway.approval(**SAME, **barred)
        assert row["outcome"] is None
        await error_of(gateway.answer(row, REMEMBER, "bob"), 422)
    assert (await gateway.approval(**SAME, route="bob"))["outcome"] is None


async def test_an_approval_is_remembered_past_the_tier_that_only_advises(gateway):
    row = await gateway.approval(**SAME, route="advised", runId="r1")
    await ok(gateway.call("POST", f"/v1/requests/{row['hitlId']}/escalate", by="boss"))
    await ok(gateway.answer(row, REMEMBER))

    again = await gateway.approval(**SAME, route="advised", runId="r1")

    assert (again["outcome"]["verdict"], again["respondedBy"]) == ("approved", "ada")
