"""Someone adds the bot to a chat."""

import pytest

from tests.support.grants import error_of, pending
from tests.support.waiting import until

ASKS = "stay in this chat?"


@pytest.fixture
def group(chat):
    return chat.chat_without_bot()


@pytest.fixture
async def running(chat, group, new_gateway):
    return await new_gateway(chat).start()


async def asked(gateway, chat, group, by="stranger"):
    await chat.add_bot(group, by=by)
    (row,) = await until(lambda: pending(gateway), "an admission")
    await gateway.delivery(row, "delivered")
    return row, await chat.card(ASKS, group)


async def has_left(chat, group):
    await until(lambda: not chat.has_bot(group), "the bot to leave")


async def test_an_admission_can_be_denied_in_bulk_but_not_approved(chat, group, running):
    row, _ = await asked(running, chat, group)

    for verdict, decided in (("approve", []), ("deny", [row["hitlId"]])):
        order = {"ids": [row["hitlId"]], "verdict": verdict}
        result = await running.call("POST", "/v1/requests/bulk", order, by="ada")
        assert result.json()["decided"] == decided

    await has_left(chat, group)


async def test_an_owner_denies_admission_and_the_bot_leaves(chat, group, running):
    row, card = await asked(running, chat, group)
    assert (row["kind"], row["humanOnly"], row["bulkable"]) == ("admission", True, False)
    assert f"{chat.platform}:{chat.users['stranger']} added it" in card.text
    await running.stop()
    await running.start()

    await chat.press(card, "Approve", by="stranger")
    await chat.told("stranger", "Only an owner")
    await chat.press(card, "Deny", by="ada")

    await has_left(chat, group)
    assert "Denied by ada" in chat.now(card).text


async def test_the_job_to_leave_survives_an_outage_and_a_restart(chat, group, running):
    row, card = await asked(running, chat, group)
    chat.outage(True)
    await running.answer(row, {"actionId": "deny"})
    await running.stop()

    chat.outage(False)
    await running.start()

    await has_left(chat, group)
    assert "Denied by ada" in chat.now(card).text


async def test_until_it_is_admitted_a_chat_gets_only_its_card_and_its_id(chat, group, running):
    _, card = await asked(running, chat, group, by="cleo")
    await running.question("Which region?", chat=chat.address(group))

    assert "has not admitted" in (await chat.card("Which region?", chat.hitl_chat)).text
    assert group in await chat.command("id", by="stranger", chat=group)
    assert chat.messages(group) == [card]

    await chat.press(card, "Approve", by="bob")
    await chat.card("Which region?", group)
    await chat.closed(card)
    assert chat.has_bot(group)


async def test_a_chat_has_one_open_admission_and_a_cancelled_one_admits_nothing(
    chat, group, running
):
    row, _ = await asked(running, chat, group)
    chat.remove_bot(group)
    await chat.add_bot(group, by="dan")
    assert [each["hitlId"] for each in await pending(running)] == [row["hitlId"]]

    await running.cancel(row, by="ada")
    await has_left(chat, group)
    await chat.repeat_last_update()
    await chat.settled()
    assert await pending(running) == []

    again, _ = await asked(running, chat, group)
    assert again["hitlId"] != row["hitlId"]


async def test_an_admission_that_expires_admits_nothing(chat, group, new_gateway):
    gateway = new_gateway(chat)
    gateway.write("constitution/MANIFEST.yaml", "pipelines: {approvalExpiresInHours: 0.00001}")
    await gateway.start()

    await chat.add_bot(group, by="stranger")

    await has_left(chat, group)


async def test_an_owner_or_the_config_admits_a_chat_without_a_card(chat, group, new_gateway):
    named = chat.chat_without_bot()
    gateway = new_gateway(chat)
    gateway.config["chats"] = {"ops": chat.address(named)}
    await gateway.start()

    await chat.add_bot(named, by="stranger")
    row, card = await asked(gateway, chat, group)
    chat.remove_bot(group)
    await chat.add_bot(group, by="bob")

    assert (await gateway.decided(row))["requestStatus"] == "cancelled"
    await chat.closed(card)
    for admitted in (group, named):
        await gateway.question(f"Ready in {admitted}?", chat=chat.address(admitted))
        await chat.card(f"Ready in {admitted}?", admitted)


async def test_slack_asks_if_it_names_no_inviter_unless_the_bot_joined_to_post(slack, new_gateway):
    joined, added = slack.chat_without_bot(), slack.chat_without_bot()
    gateway = await new_gateway(slack).start()
    await gateway.approval(chat=slack.address(joined))
    await slack.card("Deploy v2?", joined)

    slack.people["stranger"].invite_bot(added, named=False)

    assert "Someone added it" in (await slack.card(ASKS, added)).text
    await slack.settled()
    assert len(await pending(gateway, kind="admission")) == 1


async def test_an_asker_cannot_open_an_admission(gateway):
    body = {"kind": "admission", "title": "Let me in?"}

    assert (await error_of(gateway.call("POST", "/v1/requests", body), 422))["param"] == "kind"


async def test_a_chat_is_asked_about_again_after_retention_took_its_admission(
    telegram, new_gateway
):
    group = telegram.chat_without_bot()
    gateway = await new_gateway(telegram).start()
    row, card = await asked(gateway, telegram, group)
    await gateway.answer(row, {"actionId": "deny"})
    await has_left(telegram, group)
    gateway.config["retentionDays"] = 1e-9

    async def pruned_at_start():
        await gateway.stop()
        await gateway.start()
        reply = await gateway.call("GET", f"/v1/requests/{row['hitlId']}", by="ada")
        return reply.status_code == 404

    await until(pruned_at_start)

    assert (await asked(gateway, telegram, group))[1].id != card.id
