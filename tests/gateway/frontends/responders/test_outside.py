"""An outside responder's token works once, for one request, in one tier."""

import asyncio

import pytest

from tests.support.routes import add_responder, add_route, asked, escalate, pick

OPTIONS = ["yes", "no"]
APPROVE = {"actionId": "approve"}


@pytest.fixture
def outside(receiver, new_gateway):
    async def start(database="", **tier):
        gateway = new_gateway(database=database)
        add_responder(gateway, receiver)
        add_route(gateway, {"to": ["webhook:tickets"], **tier}, "owners")
        return await gateway.start()

    return start


async def send(gateway, question, **body):
    return await gateway.http.post(question["answerUrl"], json={"token": question["token"], **body})


async def test_it_is_asked_until_it_hears_and_answers_with_no_key(outside, receiver):
    gateway = await outside()
    receiver.statuses = [503]
    row = await gateway.question("Use PASSWORD=hunter22?", OPTIONS)
    first, second = await receiver.received(2)
    assert (first.body, first.headers["webhook-id"]) == (second.body, second.headers["webhook-id"])
    assert b"hunter22" not in first.body

    assert (await send(gateway, await asked(receiver, row), response=pick("no"))).status_code == 200

    decided = await gateway.read(row)
    assert (decided["respondedBy"], decided["outcome"]["responder"]) == ("webhook:tickets", "other")


async def test_every_refusal_is_the_same_and_changes_nothing(outside, receiver):
    gateway = await outside()
    rows = spent, moved, other, approval = [
        *[await gateway.question(options=OPTIONS) for _ in range(3)],
        await gateway.approval(),
    ]
    of_spent, of_moved, of_other, of_approval = [await asked(receiver, row) for row in rows]
    await send(gateway, of_spent, response=pick("yes"))
    await send(gateway, of_moved, escalate={"reason": "Not ours."})
    before = [await gateway.read(row) for row in rows]
    nowhere = f"{gateway.url}/v1/requests/hitl_none/outside"

    refusals = [
        await send(gateway, of_spent, response=pick("no")),
        await send(gateway, of_moved, response=pick("no")),
        await send(gateway, {**of_other, "token": of_approval["token"]}, response=pick("no")),
        await send(gateway, {**of_other, "token": "ü"}, response={"malformed": True}),
        await send(gateway, {**of_other, "answerUrl": nowhere}, response=pick("no")),
        await send(gateway, of_approval, response=APPROVE),
        await send(gateway, of_approval, response=APPROVE, person="ada"),
        await gateway.http.post(of_other["answerUrl"], content=b"not JSON"),
    ]

    assert {refusal.status_code for refusal in refusals} == {403}
    assert len({refusal.content for refusal in refusals}) == 1
    assert [await gateway.read(row) for row in (spent, moved, other, approval)] == before


async def test_a_malformed_answer_leaves_the_token_unspent(outside, receiver):
    gateway = await outside()
    question = await asked(receiver, await gateway.question(options=OPTIONS))

    both = {"response": pick("yes"), "escalate": True}
    for body in ({}, {"response": pick("maybe")}, {"response": "yes"}, both):
        assert (await send(gateway, question, **body)).status_code == 422

    assert (await send(gateway, question, response=pick("yes"))).status_code == 200


async def test_refusals_are_rate_limited_but_a_good_token_still_works(outside, receiver):
    gateway = await outside()
    question = await asked(receiver, await gateway.question(options=OPTIONS))

    guesses = [await send(gateway, {**question, "token": str(n)}) for n in range(31)]

    assert [guess.status_code for guess in guesses] == [403] * 30 + [429]
    assert (await send(gateway, question, response=pick("yes"))).status_code == 200


async def test_the_person_that_it_vouches_for_is_judged_as_usual(outside, receiver):
    gateway = await outside(people=True)
    row = await gateway.approval(notBy=["bob"])
    question = await asked(receiver, row)

    for named in ({}, {"person": "cleo"}, {"person": "bob"}, {"person": "nobody"}):
        assert (await send(gateway, question, response=APPROVE, **named)).status_code == 403
    assert (await send(gateway, question, response=APPROVE, person="ada")).status_code == 200

    decided = await gateway.read(row)
    assert (decided["outcome"]["verdict"], decided["respondedBy"]) == ("approved", "ada")


async def test_one_token_cannot_give_both_of_two_approvals(outside, receiver):
    gateway = await outside(people=True, to=["webhook:tickets", "owners"])
    row = await gateway.approval(approvalsNeeded=2)
    question = await asked(receiver, row)

    first = await send(gateway, question, response=APPROVE, person="ada")
    second = await send(gateway, question, response=APPROVE, person="bob")
    await gateway.answer(row, {**APPROVE, "data": {"amount": 1}}, by="bob")  # clears ada's
    third = await send(gateway, question, response=APPROVE, person="ada")

    assert [reply.status_code for reply in (first, second, third)] == [202, 403, 403]
    assert (await escalate(gateway, row, "ada")).json()["requestStatus"] == "pending"


async def test_a_token_used_many_times_at_once_works_once(outside, receiver, database):
    gateway = await outside(database)
    question = await asked(receiver, await gateway.question(options=OPTIONS))

    replies = await asyncio.gather(
        *(send(gateway, question, response=pick(o)) for o in OPTIONS * 4)
    )

    assert sorted(reply.status_code for reply in replies) == [200] + [403] * 7
