"""An approval is used once, for what was approved, and its card says how that went."""

import asyncio
import json

from tests.support.hooks import add_hook, written

SECRET = "0123456789abcdef0123456789abcdef"


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def steps(row):
    return [step["type"] for step in row["timeline"]]


async def test_of_many_claims_at_once_one_wins(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approved(operation="pay 40")
    assert row["claim"] == {"state": "unclaimed"}

    replies = await asyncio.gather(
        *(gateway.claim(row, "pay 40", headers={"Idempotency-Key": f"{n}"}) for n in range(12))
    )

    lost = [refusal(reply) for reply in replies if reply.status_code != 200]
    assert lost == [(409, "already_claimed")] * 11
    stored = await gateway.read(row)
    assert (stored["claim"]["state"], stored["claim"]["by"]) == ("claimed", "key:ci")
    assert (stored["outcome"], stored["decidedAt"]) == (row["outcome"], row["decidedAt"])
    assert steps(stored).count("claimed") == 1

    results = await asyncio.gather(*(gateway.report(row, ok=n % 2 == 0) for n in range(6)))

    (winner,) = [reply.json() for reply in results if reply.status_code == 200]
    assert (await gateway.read(row))["result"] == winner["result"]


async def test_only_an_approved_approval_can_be_claimed(gateway):
    pending, denied, replied, withdrawn = [await gateway.approval() for _ in range(4)]
    await gateway.answer(denied, {"actionId": "deny"})
    await gateway.answer(replied, {"customReply": "yes"})
    await gateway.cancel(withdrawn)
    question = await gateway.question()
    await gateway.answer(question, {"answers": [{"text": "approved"}]})

    for row in (pending, denied, replied, withdrawn, question):
        assert refusal(await gateway.claim(row)) == (409, "not_approved")
        assert refusal(await gateway.report(row, ok=True)) == (409, "not_claimed")
        assert (await gateway.read(row))["claim"] is None


async def test_the_operation_must_match_even_where_it_was_redacted(gateway):
    operation = f"deploy --token={SECRET}"
    row = await gateway.approved(operation=operation)
    assert row["payload"]["operation"] == "deploy --token=[redacted]"

    for other in (row["payload"]["operation"], operation[:-1] + "0", operation + "\n", None):
        assert refusal(await gateway.claim(row, other)) == (409, "operation_mismatch")
    await gateway.stop()
    await gateway.start()

    assert (await gateway.claim(row, operation)).status_code == 200
    assert steps(await gateway.read(row))[2:] == ["refused"] * 4 + ["claimed"]
    files = [path for path in (gateway.folder / "data").iterdir() if path.is_file()]
    assert not any(SECRET.encode() in path.read_bytes() for path in files)


async def test_data_must_be_what_was_approved(gateway):
    plain, edited = await gateway.approved(), await gateway.approval()
    await gateway.answer(edited, {"actionId": "approve", "data": {"eur": 1, "to": ["acme"]}})

    assert refusal(await gateway.claim(plain, data={"eur": 1})) == (409, "operation_mismatch")
    for data in (None, {"eur": 1}, {"eur": True, "to": ["acme"]}, {"eur": 1, "to": ["acme", "x"]}):
        reply = await gateway.claim(edited, data=data)
        assert (reply.status_code, reply.json()["error"]["param"]) == (409, "data")

    assert (await gateway.claim(plain)).status_code == 200
    assert (await gateway.claim(edited, data={"to": ["acme"], "eur": 1.0})).status_code == 200


async def test_no_one_but_the_asker_claims_or_reports(gateway):
    parent = await gateway.register("planner")
    asker = await gateway.register("coder", by=parent)
    row = await gateway.approved(by=asker)
    others = ("other", "ada", parent, await gateway.register("helper", by=asker))

    for other in others:
        assert refusal(await gateway.claim(row, by=other)) == (403, "forbidden")
    assert (await gateway.claim(row, by=asker)).status_code == 200
    for other in others:
        assert refusal(await gateway.report(row, ok=True, by=other)) == (403, "forbidden")

    assert (await gateway.report(row, ok=False, by="ci")).json()["result"]["by"] == "key:ci"


async def test_an_agent_that_the_outcome_started_claims_that_request_alone(new_gateway, receiver):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"engine": {"url": receiver.url, "secret": SECRET}}
    gateway.write("role-mailer.md", "---\nwebhook: engine\n---\n")
    for name, event in (("early", "hitl:requested"), ("late", "hitl:responded")):
        add_hook(gateway, name, event=event, agent={"role": "mailer"}, filter={"tags": "mail"})
    await gateway.start()
    row = await gateway.approved(operation="send 7", tags=["mail"])
    unrelated = await gateway.approved(operation="send 7")
    calls = [json.loads(call.body) for call in await receiver.received(2)]
    agents = {call["event"]["hookName"]: call["agent"] for call in calls}

    assert (await gateway.claim(row, "send 7", by=agents["early"])).status_code == 403
    assert (await gateway.claim(unrelated, "send 7", by=agents["late"])).status_code == 403
    assert (await gateway.claim(row, "send 7", by=agents["late"])).status_code == 200
    assert refusal(await gateway.claim(row, "send 7")) == (409, "already_claimed")
    assert (await gateway.report(row, ok=True, by=agents["late"])).status_code == 200


async def test_a_call_can_be_repeated_under_its_idempotency_key(gateway):
    row, key = await gateway.approved(operation="pay"), {"Idempotency-Key": "try-1"}

    first, again = [await gateway.claim(row, "pay", headers=key) for _ in range(2)]
    assert (first.status_code, again.status_code, again.json()) == (200, 200, first.json())
    assert (await gateway.claim(row, "pay more", headers=key)).status_code == 409

    for _ in range(2):
        assert (await gateway.report(row, ok=True, headers=key)).status_code == 200
    assert refusal(await gateway.report(row, ok=False, headers=key)) == (409, "already_reported")
    assert refusal(await gateway.claim(row, "pay", headers=key)) == (409, "already_claimed")
    assert steps(await gateway.read(row)).count("result") == 1


async def test_a_claim_racing_claim_within_ms_has_one_outcome(gateway_on_each_database):
    gateway = gateway_on_each_database

    async def race(within):
        row = await gateway.approved(claimWithinMs=within)
        stale_at = row["claim"].get("staleAt") or row["claim"]["at"]
        return stale_at, await gateway.claim(row), await gateway.read(row)

    results = await asyncio.gather(*(race(4**power) for power in range(10)))

    assert {reply.status_code for _, reply, _ in results} == {200, 409}
    for stale_at, reply, row in results:
        assert row["claim"]["state"] == {200: "claimed", 409: "stale"}[reply.status_code]
        assert (row["claim"]["at"] < stale_at) == (reply.status_code == 200)


async def test_an_unused_approval_goes_stale_on_its_card_across_a_restart(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    row = await gateway.approval(claimWithinMs=300)
    card = await slack.card("Deploy v2?")
    await slack.press(card, "Approve", by="ada")

    await gateway.stop()
    await gateway.start()

    assert "Approved by ada" in (await slack.shows(card, "Went stale")).text
    error = (await gateway.claim(row)).json()["error"]
    assert (error["code"], error["detail"]) == ("not_approved", {"state": "stale"})


async def test_every_card_shows_the_result_and_a_hook_hears_of_it(telegram, slack, new_gateway):
    gateway = new_gateway(telegram, slack)
    body = "{{title}} {{respondedBy}} {{ok}} {{summary}}"
    add_hook(gateway, "alarm", body, event="hitl:result", filter={"ok": False}, sh="cat >> fired")
    await gateway.start()
    good, bad = await gateway.approval("Back up?"), await gateway.approval("Deploy?")
    cards = [
        (chat, await chat.card("Back up?"), await chat.card("Deploy?"))
        for chat in (telegram, slack)
    ]
    for row in (good, bad):
        await gateway.approve(row)
        await gateway.claim(row)
    for chat, card, _ in cards:
        await chat.shows(card, "No result yet")

    await gateway.report(good, ok=True)
    await gateway.report(bad, ok=False, summary=f"🟢 It ran <!here> @ada token={SECRET}")

    summary = "🟢 It ran <!here> @ada token=[redacted]"
    for chat, ran, failed in cards:
        assert "Approved by ada" in (await chat.shows(ran, "It ran")).text
        shown = await chat.shows(failed, "It failed")
        assert ("It ran" in shown.quoted, "[redacted]" in shown.quoted) == (True, True)
        assert shown.pings == ()
    assert await written(gateway, "fired") == [f"Deploy? ada false {summary}"]


async def test_bad_input_spends_nothing(gateway):
    row = await gateway.approved(operation="pay")
    agent = await gateway.register("coder")
    approval = {"kind": "approval", "title": "Pay?"}
    question = {"kind": "question", "questions": [{"question": "Why?"}]}

    async def open_with(body, by="ci", **fields):
        return await gateway.call("POST", "/v1/requests", {**body, **fields}, by=by)

    for param, reply in (
        ("operation", await gateway.claim(row, ["pay"])),
        ("data", await gateway.claim(row, "pay", data=[])),
        ("force", await gateway.claim(row, "pay", force=True)),
        ("ok", await gateway.report(row, ok="false")),
        ("ok", await gateway.report(row, summary="Done.")),
        ("summary", await gateway.report(row, ok=True, summary="x" * 10_001)),
        ("claimWithinMs", await open_with(approval, claimWithinMs=0)),
        ("claimWithinMs", await open_with(question, claimWithinMs=1000)),
        ("claimWithinMs", await open_with(approval, by=agent, claimWithinMs=1000)),
    ):
        assert (reply.status_code, reply.json()["error"]["param"]) == (422, param)
    assert (await gateway.claim({"hitlId": "hitl_none"})).status_code == 404
    assert (await gateway.claim(row, "pay")).status_code == 200
