"""The main job, against the real process with both bots connected."""

import sys

import pytest

from tests.support.waiting import until

APPEND = "import sys; open('fired.txt', 'a').write(sys.stdin.read())"


@pytest.fixture
async def both(telegram, slack, new_gateway):
    gateway = new_gateway(telegram, slack)
    gateway.write(
        "record.hook.md",
        f'---\nevent: hitl:responded\nrun: [{sys.executable}, -c, "{APPEND}"]\n---\n'
        "{{title}} was {{decision}} by {{respondedBy}}",
    )
    return gateway


def fired(gateway):
    record = gateway.folder / "brain" / "fired.txt"
    return record.read_text().splitlines() if record.exists() else []


async def test_confirm_waits_for_the_owner_and_a_hook_fires(both, telegram, slack):
    await both.spawn(migrated=False)
    confirm = await both.begin_cli("confirm", "Deploy v2?")
    in_telegram = await telegram.card("Deploy v2?", telegram.hitl_chat)
    in_slack = await slack.card("Deploy v2?", slack.hitl_chat)

    for chat, card in ((telegram, in_telegram), (slack, in_slack)):
        await chat.press(card, "Approve", by="stranger")
        await chat.told("stranger", "Only an owner can decide this.")
        assert chat.messages() == [card]
    assert confirm.returncode is None

    await telegram.press(in_telegram, "Approve", by="ada")

    await confirm.communicate()
    assert confirm.returncode == 0
    assert "Approved by ada" in (await telegram.closed(in_telegram)).text
    assert "Approved by ada" in (await slack.closed(in_slack)).text
    assert await until(lambda: fired(both)) == ["Deploy v2? was approved by ada"]


async def test_a_question_is_answered_by_its_addressee_in_either_chat(both, telegram, slack):
    await both.spawn()
    for chat in (telegram, slack):
        where = chat.address(chat.team_chat)
        row = await both.question(f"Which region, {chat.platform}?", chat=where, addressee="cleo")
        card = await chat.card("Which region", chat.team_chat)

        await chat.reply(card, "us-east", by="dan")
        await chat.told("dan", "Only the person who was asked")
        await chat.reply(card, "eu-west", by="cleo")

        decided = await both.decided(row)
        assert decided["response"] == {"answers": [{"text": "eu-west"}]}
        assert decided["respondedBy"] == "cleo"
        assert "eu-west" in (await chat.closed(card)).quoted


async def test_a_parent_answers_one_escalates_one_and_lets_one_go(both, telegram, slack):
    both.write("role-hasty.md", "---\ndelegation: {parentFirstMs: 300}\n---\n")
    await both.spawn()
    parent = await both.register("planner")
    child = await both.register("coder", by=parent)
    hasty = await both.register("tester", role="hasty", parentId=parent["agentId"])
    route = f"/v1/agents/{child['agentId']}"

    first = await both.question("Tabs or spaces?", ["tabs", "spaces"], by=child)
    await both.call("POST", f"{route}/answer", {"answer": "spaces"}, by=parent)
    second = await both.question("Drop the table?", by=child)
    await both.call("POST", f"{route}/escalate", {"note": "I cannot tell."}, by=parent)
    third = await both.question("Skip the slow tests?", by=hasty)

    assert (await both.read(first))["respondedBy"] == f"agent:{parent['agentId']}"
    for chat in (telegram, slack):
        escalated = await chat.card("Drop the table?")
        assert escalated.text.index("I cannot tell.") < escalated.text.index("Drop the table?")
        assert "delegated by “planner”" in (await chat.card("Skip the slow tests?")).text
        assert len(chat.messages()) == 2
    assert second["deliverAt"] is not None
    released = next(s for s in (await both.read(third))["timeline"] if s["type"] == "released")
    assert released["at"] >= third["deliverAt"]


async def test_kill_9_loses_no_button_no_held_question_and_no_hook(both, telegram, slack):
    gate = f"open('open'); {APPEND}"  # fails until the file is there
    both.write(
        "record.hook.md",
        f'---\nevent: hitl:responded\nrun: [{sys.executable}, -c, "{gate}"]\n---\n'
        "{{title}} was {{decision}}",
    )
    both.write("constitution/MANIFEST.yaml", "delegation: {parentFirstMs: 1000}")
    await both.spawn()
    confirm = await both.begin_cli("confirm", "Deploy v2?")
    in_telegram, in_slack = await telegram.card("Deploy v2?"), await slack.card("Deploy v2?")
    await both.approve(await both.approval("Send the invoice?"))
    child = await both.register("coder", by=await both.register("planner"))
    await both.question("Which port?", by=child)

    await both.kill()
    both.write("open", "")
    await both.spawn()

    await slack.press(in_slack, "Approve", by="bob")
    await confirm.communicate()
    assert confirm.returncode == 0
    assert "Approved by bob" in (await telegram.closed(in_telegram)).text
    await telegram.card("Which port?")
    await slack.card("Which port?")
    expected = {"Send the invoice? was approved", "Deploy v2? was approved"}
    await until(lambda: set(fired(both)) == expected)
