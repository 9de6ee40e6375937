"""One winner, on both databases."""

import asyncio


async def test_of_many_answers_at_once_one_wins(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approval()
    tries = [("ada", "approve"), ("bob", "deny")] * 8

    replies = await asyncio.gather(
        *(gateway.answer(row, {"actionId": action}, by=who) for who, action in tries),
        gateway.cancel(row),
    )

    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 16
    winner = next(reply.json() for reply in replies if reply.status_code == 200)
    stored = await gateway.read(row)
    assert (stored["outcome"], stored["respondedBy"]) == (winner["outcome"], winner["respondedBy"])
    assert len(stored["timeline"]) == 2


async def test_an_answer_racing_the_deadline_gives_one_outcome(gateway_on_each_database):
    gateway = gateway_on_each_database

    async def race(lifetime):
        row = await gateway.approval(expiresInMs=lifetime)
        return (await gateway.approve(row)).status_code, await gateway.read(row)

    results = await asyncio.gather(*(race(2**power) for power in range(18)))

    assert {status for status, _ in results} == {200, 410}
    for status, row in results:
        assert row["outcome"]["verdict"] == {200: "approved", 410: "expired"}[status]
        assert (row["decidedAt"] < row["expiry"]["at"]) == (status == 200)
        assert len(row["timeline"]) == 2


async def test_creates_racing_under_one_idempotency_key_make_one_request(gateway_on_each_database):
    gateway = gateway_on_each_database
    body, headers = {"kind": "approval", "title": "Pay?"}, {"Idempotency-Key": "invoice-7"}

    replies = await asyncio.gather(
        *(gateway.call("POST", "/v1/requests", body, headers=headers) for _ in range(12))
    )

    assert sorted(reply.status_code for reply in replies) == [200] * 11 + [201]
    assert len({reply.json()["hitlId"] for reply in replies}) == 1


async def test_limits_hold_when_many_ask_at_once(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.add_key("small", maxPending=3)
    gateway.write("role-curious.md", "---\nasking: {maxQuestions: 2}\n---\n")
    await gateway.start()
    agent = await gateway.register("curious", role="curious")
    body = {"kind": "question", "questions": [{"question": "Why?"}]}

    for asker, limit in (("small", 3), (agent, 2)):
        replies = await asyncio.gather(
            *(gateway.call("POST", "/v1/requests", body, by=asker) for _ in range(10))
        )
        assert sorted(r.status_code for r in replies) == [201] * limit + [429] * (10 - limit)
