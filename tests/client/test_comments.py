"""An asker that waits answers people's questions, and its request stays open."""

import asyncio

from sayso.calls.comments import COULD_NOT_ANSWER, LONGEST_COMMENT
from tests.support.clarifications import SOURCES
from tests.support.waiting import until


async def comments_once(gateway, row, count):
    async def enough():
        comments = (await gateway.read(row))["comments"]
        return len(comments) >= count and comments

    return await until(enough, f"{count} comments")


async def test_each_question_is_put_once_and_no_failure_ends_the_wait(
    gateway, connect_either, pending_row
):
    answers, heard = {"Why?": "A fix.", "Later?": None, "All?": "word " * 1000}, []

    def on_question(question):
        heard.append((question.by, question.text))
        return answers[question.text]

    client = connect_either(gateway)
    waiting = asyncio.create_task(client.await_approval("Deploy?", on_question=on_question))
    row = await pending_row(gateway)
    await gateway.comment(row, "Later?")
    await connect_either(gateway, "bob").comment(row["hitlId"], "Ada, look.", for_asker=False)
    for text, count in (("Why?", 4), ("Unforeseen?", 6), ("All?", 8)):
        await gateway.comment(row, text)
        await comments_once(gateway, row, count)

    (left_open,) = (await client.get(row["hitlId"])).open_questions
    assert left_open.text == "Later?"
    assert not (await client.comment(row["hitlId"], "No.", in_reply_to=left_open)).open_questions
    await gateway.approve(row)

    decision = await waiting
    fix, failure, cut, _ = [it.text for it in decision.comments if it.from_asker]
    assert (decision.approved, fix, failure) == (True, "A fix.", COULD_NOT_ANSWER)
    assert (len(cut) <= LONGEST_COMMENT, cut[-5:]) == (True, "word…")
    assert heard == [("ada", it) for it in ("Later?", "Why?", "Unforeseen?", "All?")]


async def test_every_waiting_call_awaits_an_async_answer(gateway, connect, pending_row):
    client = connect(gateway)
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}

    async def explain(question):
        return f"You asked {question}"

    @client.requires_approval(on_question=explain)
    async def deploy():
        pass

    async def wait_later():
        opened = await client.request_approval("Deploy?", answers_questions=True)
        await client.wait(opened, on_question=explain)

    agent = (await client.register_agent("Mailer")).agent_id
    for call in (
        lambda: client.clarify("source_choice", SOURCES, on_question=explain),
        lambda: client.await_grant("crm:read", "To look.", agent_id=agent, on_question=explain),
        deploy,
        wait_later,
        lambda: client.ask_question("Where?", on_question=explain),
        lambda: client.request_input("Where?", schema, on_question=explain),
    ):
        waiting = asyncio.create_task(call())
        row = await pending_row(gateway)
        await gateway.comment(row, "why")
        assert (await comments_once(gateway, row, 2))[1]["text"] == "You asked why"
        await gateway.cancel(row)
        await asyncio.gather(waiting, return_exceptions=True)


async def test_a_decision_made_while_the_asker_thinks_is_returned(gateway, connect, pending_row):
    async def too_slow(question):
        await gateway.approve(row)
        return "Because."

    waiting = asyncio.create_task(connect(gateway).await_approval("Deploy?", on_question=too_slow))
    row = await pending_row(gateway)
    await gateway.comment(row, "Why?")

    assert (await waiting).approved


async def test_a_waiting_command_prints_a_question_and_another_answers_it(gateway, pending_row):
    process = await gateway.begin_cli(
        "confirm", "Deploy?", "--answers-questions", "--reason", "Bug"
    )
    row = await pending_row(gateway)
    assert b"web inbox only" in await process.stderr.readline()

    await gateway.comment(row, "Why\x1b[2J\nnow?")

    assert await process.stderr.readline() == b"sayso: ada asks: Why\\x1b[2J now?\n"
    assert f"sayso comment {row['hitlId']}".encode() in await process.stderr.readline()
    assert (await gateway.cli("comment", row["hitlId"], "It is urgent.")).code == 0
    shown = (await gateway.cli("show", row["hitlId"])).out
    assert "key:ci: It is urgent." in shown
    assert "no answer" not in shown
    await gateway.approve(row)
    assert await process.communicate() == (b"approved by ada\n", b"")
    assert row["payload"]["reason"] == "Bug"
