"""A comment is kept, told to all who listen, and decides nothing."""

import asyncio
import json

from gateway.features.comments.logic import MOST_FROM_THE_ASKER
from gateway.features.queue.logic import shareable
from gateway.model.comments import LONGEST_COMMENT
from gateway.model.views import FullRow
from tests.support.events import listening
from tests.support.forms import ask_form
from tests.support.hooks import add_hook, written
from tests.support.mcp import REGION, over_http
from tests.support.secrets import SECRET, ask_secret
from tests.support.waiting import until

TOKEN = "ghp_" + "a1B2" * 9


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def thread(row):
    return [{name: value for name, value in it.items() if name != "at"} for it in row["comments"]]


async def test_two_people_talk_about_an_approval_and_still_give_it(new_gateway):
    gateway = new_gateway()
    script = 'cat "$SAYSO_EVENT_FILE" >> heard; echo >> heard'
    add_hook(gateway, "hear", sh=script, event="hitl:commented", filter={"fromAsker": False})
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2)
    await gateway.approve(row)

    async with listening(gateway, by="ci") as events:
        await gateway.comment(row, f"It uses {TOKEN}", by="ci")
        reply = await gateway.comment(row, "approve\nCan you second this?")
        heard = [await anext(events) for _ in range(2)]

    assert (reply.status_code, reply.json()["requestStatus"]) == (201, "pending")
    assert reply.json()["approvals"]["by"] == ["ada"]
    assert thread(reply.json()) == [
        {"by": "key:ci", "text": "It uses [redacted]", "fromAsker": True},
        {"by": "ada", "text": "approve\nCan you second this?"},
    ]
    assert [(it["event"], it["data"]["commentedBy"], it["data"]["text"]) for it in heard] == [
        ("hitl:commented", it["by"], it["text"]) for it in reply.json()["comments"]
    ]
    assert json.loads((await written(gateway, "heard"))[0]).items() >= heard[1]["data"].items()

    closed = (await gateway.approve(row, by="bob")).json()
    assert (closed["approved"], closed["comments"]) == (True, reply.json()["comments"])
    steps = [it for it in (await gateway.read(row))["timeline"] if it["type"] == "commented"]
    assert [it["detail"]["text"] for it in steps] == [it["text"] for it in closed["comments"]]
    assert refusal(await gateway.comment(row, "Too late")) == (409, "input_not_pending")
    on_disk = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("*.db*"))
    assert TOKEN.encode() not in on_disk


async def test_only_the_asker_and_those_who_may_answer_can_comment(new_gateway):
    gateway = new_gateway()
    gateway.add_key("helper", person="ada", model=True)
    await gateway.start()
    agent, stranger = await gateway.register("builder"), await gateway.register("stranger")
    question = await gateway.question(by=agent)
    approval = await gateway.approval(notBy=["bob"])

    for by in ("other", "cleo", "bob", "helper", stranger):
        reply = await gateway.comment(approval, "Go ahead", by=by)
        assert refusal(reply) == (403, "forbidden"), by
        assert "can comment on it" in reply.json()["error"]["message"]
    await gateway.comment(question, "Any region will do.", by=agent)
    await gateway.comment(question, f"Use {TOKEN}", by="helper")

    assert (await gateway.read(approval))["comments"] == []
    assert [(it["name"], it["text"]) for it in (await gateway.read(question))["comments"]] == [
        ("builder", "Any region will do."),
        ("ada's assistant", "Use [redacted]"),
    ]


async def test_a_wait_ends_when_there_are_more_comments_than_the_caller_has(gateway):
    row = await gateway.approval(answersQuestions=True)

    async def wait(**query):
        return await gateway.call("GET", f"/v1/requests/{row['hitlId']}", **query)

    for_a_comment = asyncio.create_task(wait(wait=30, comments=0))
    for_a_second = asyncio.create_task(wait(wait=30, comments=1))
    for_the_end = asyncio.create_task(wait(wait=30))
    await gateway.read(row)
    await gateway.comment(row, "Why?")
    assert thread((await for_a_comment).json()) == [{"by": "ada", "text": "Why?", "question": True}]
    await gateway.comment(row, "Bob, any view?", forAsker=False)
    assert thread((await for_a_second).json())[1] == {"by": "ada", "text": "Bob, any view?"}

    await gateway.comment(row, "And when?", by="bob")
    for position in (1, 9):
        wrong = await gateway.comment(row, "Now.", by="ci", inReplyTo=position)
        assert wrong.json()["error"]["param"] == "inReplyTo"
    answered = (await gateway.comment(row, "Now.", by="ci", inReplyTo=2)).json()
    assert [it.get("answered") for it in answered["comments"]] == [None, None, True, None]
    for bad in ("-1", "1.5", "", "٣"):
        assert (await wait(wait=1, comments=bad)).json()["error"]["param"] == "comments"
    await gateway.approve(row)
    assert (await for_the_end).json()["approved"]


async def test_limits_hold_under_a_race_and_silence_nobody_else(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approval()
    once = {"Idempotency-Key": "k1"}

    repeats = await asyncio.gather(*(gateway.comment(row, "Why?", headers=once) for _ in range(3)))
    flood = await asyncio.gather(
        *(gateway.comment(row, f"{n}\0", by="ci") for n in range(MOST_FROM_THE_ASKER + 2))
    )
    longest = await gateway.comment(row, "x" * LONGEST_COMMENT, by="bob")

    assert [it.status_code for it in repeats] == [201] * 3
    assert [refusal(it) for it in flood if it.is_error] == [(429, "rate_limited")] * 2
    assert len(longest.json()["comments"]) == 1 + MOST_FROM_THE_ASKER + 1
    for text in ("x" * (LONGEST_COMMENT + 1), " \u200b\n", None):
        assert (await gateway.comment(row, text)).json()["error"]["param"] == "text"
    assert refusal(await gateway.comment(row, "How?", headers=once))[1] == "idempotency_conflict"
    await gateway.approve(row)
    assert (await gateway.comment(row, "Why?", headers=once)).status_code == 201


async def test_what_could_be_a_secret_or_a_forms_value_is_kept_out(gateway):
    link = {"kind": "sign_in", "service": "CRM", "url": "https://crm.test/a"}
    for row in (await ask_secret(gateway), await gateway.open(link)):
        assert refusal(await gateway.comment(row, SECRET)) == (422, "invalid_input")
        assert (await gateway.comment(row, "It is for billing.", by="ci")).status_code == 201
        assert SECRET not in json.dumps(await gateway.read(row))
    refused = await gateway.call("POST", "/v1/requests", {**link, "answersQuestions": True})
    assert refused.json()["error"]["param"] == "answersQuestions"

    form = await ask_form(gateway)
    await gateway.comment(form, "I would put Oslo")
    shared = shareable(FullRow.from_stored(await gateway.read(form)))
    assert "Oslo" not in shared.model_dump_json()
    assert [step.by for step in shared.timeline if step.type == "commented"] == ["ada"]


async def test_a_model_is_given_each_question_until_it_has_answered_it(gateway):
    agent = await gateway.register("builder")
    async with over_http(gateway, agent) as model:
        asking = asyncio.create_task(
            model.call("AskUserQuestion", questions=REGION, answersQuestions=True)
        )

        async def pending():
            return (await gateway.call("GET", "/v1/requests")).json()["items"]

        (row,) = await until(pending, "the model's question")
        await gateway.comment(row, "What for?")
        first = await asking
        assert (first["status"], first["question"]["text"]) == ("pending", "What for?")
        assert "hitl_comment" in first["next"]

        await gateway.comment(row, "How big?", by="bob")  # while the model is thinking
        await model.call("hitl_comment", hitlId=row["hitlId"], text="For backups.")
        second = await model.call("hitl_wait", hitlId=row["hitlId"])
        assert second["question"]["by"] == "bob"
        await model.call("hitl_comment", hitlId=row["hitlId"], text="2 TB.")
        assert "question" not in await model.call("hitl_wait", hitlId=row["hitlId"], wait=0.05)

        for _ in range(MOST_FROM_THE_ASKER - 2):
            await gateway.comment(row, "More.", by=agent)
        await gateway.comment(row, "Anything else?")
        assert "question" not in await model.call("hitl_wait", hitlId=row["hitlId"], wait=0)


async def test_an_approval_shows_its_reason_and_a_reworded_retry_joins_it(
    telegram, new_gateway, visit
):
    gateway = await new_gateway(telegram).start()

    async def ask(**fields):
        body = {"kind": "approval", "title": "Refund?", **fields}
        reply = await gateway.call("POST", "/v1/requests", body, headers={"Idempotency-Key": "k"})
        return reply.json()

    row = await ask(reason="The parcel was lost.")

    assert "The parcel was lost." in (await telegram.card("Reason given")).quoted
    assert "The parcel was lost." in (await (await visit(gateway)).open(row)).text
    assert row["bulkable"]
    assert (await ask(reason="Lost."))["hitlId"] == (await ask())["hitlId"] == row["hitlId"]


async def test_the_inbox_takes_comments_as_text_and_keeps_a_refused_one(gateway, visit):
    ada, row = await visit(gateway), await gateway.approval(answersQuestions=True)
    assert {"Ask the asker", "Add comment"} <= set((await ada.open(row)).buttons)
    assert "Ask the asker" not in (await ada.open(await gateway.approval())).buttons
    assert "Add comment" not in (await ada.open(await ask_secret(gateway))).buttons

    page = await ada.act(row, "comment", comment="<img src=x>\r\nBob?")
    assert "<img src=x> Bob?" in page.text
    assert not page.all("img", src="x")
    assert thread(await gateway.read(row)) == [{"by": "ada", "text": "<img src=x>\nBob?"}]

    too_long = await ada.act(row, "comment", comment="x" * (LONGEST_COMMENT + 1))
    assert "Please send a shorter one" in too_long.text
    await gateway.approve(row)
    too_late = await ada.act(row, "comment", comment="Wait!")
    assert too_late.status == 409
    assert too_late.one("textarea", name="comment").text.strip() == "Wait!"
    assert "Add comment" not in too_late.buttons
