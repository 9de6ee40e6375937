"""The config's bots change between two starts."""

import pytest

from gateway.model.errors import StartupError
from tests.support.conversations import Talk, add_chief
from tests.support.telegram import show
from tests.support.waiting import until


async def restart(gateway, *bots):
    await gateway.stop()
    gateway.config["bots"] = list(bots)
    await gateway.start()


def replace_token(chat):
    token = chat.token[:-4] + "next"
    if chat.platform == "slack":
        chat.sim.workspace.bot_token = token
    else:
        chat.account.token = token
    return token


async def posted(gateway, chat, title="Deploy v2?", **fields):
    row = await gateway.delivery(await gateway.approval(title, **fields), "delivered")
    return row, await chat.card(title)


async def test_a_renamed_bot_keeps_its_cards(database, chat, new_gateway):
    gateway = await new_gateway(chat, database=database).start()
    (bot,) = gateway.config["bots"]
    pressed, card = await posted(gateway, chat)
    closed_elsewhere, other_card = await posted(gateway, chat, "Refund?")

    await restart(gateway, {**bot, "name": "renamed"})
    await chat.press(card, "Approve", by="ada")
    await gateway.approve(closed_elsewhere)

    assert (await gateway.decided(pressed))["outcome"]["verdict"] == "approved"
    assert "Approved by ada" in (await chat.closed(card)).text
    assert "Approved by ada" in (await chat.closed(other_card)).text
    assert len(chat.messages()) == 2


async def test_a_bot_with_a_new_name_and_a_new_token_is_known_by_its_id(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    (bot,) = gateway.config["bots"]
    row, card = await posted(gateway, chat)
    await gateway.stop()

    await restart(gateway, {**bot, "name": "renamed", "token": replace_token(chat)})
    await chat.press(card, "Approve", by="ada")

    assert (await gateway.decided(row))["respondedBy"] == "ada"
    assert len(chat.messages()) == 1


async def test_unfinished_work_follows_the_new_name(database, chat, new_gateway):
    gateway = new_gateway(chat, database=database)
    add_chief(gateway)
    await gateway.start()
    (bot,) = gateway.config["bots"]
    talk, team = Talk(gateway, chat), chat.address(chat.team_chat)
    parent = await gateway.register("lead", chat=team)
    child = await gateway.register("helper", by=parent)
    await gateway.question("Held?", by=child)
    talk.dm("First")
    await talk.says("Answer 1.")
    chat.outage(True)
    await gateway.approval("Queued?", chat=team)
    await gateway.stop()
    chat.outage(False)

    await restart(gateway, {**bot, "name": "renamed"})
    escalation = f"/v1/agents/{child['agentId']}/escalate"
    await gateway.call("POST", escalation, {"note": "Yours"}, by=parent)
    await gateway.approval("Later?", by=parent)
    talk.dm("Second")

    for title in ("Held?", "Queued?", "Later?"):
        await chat.card(title, chat.team_chat)
    await talk.says("Answer 2.")
    assert talk.history(2) == ["First", "Answer 1."]
    assert chat.messages(chat.hitl_chat) == []


async def test_two_bots_can_swap_names(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).start()
    first, second = gateway.config["bots"]
    row = await gateway.approval()
    cards = [await chat.card("Deploy v2?") for chat in (telegram, slack)]

    async def both_are_recorded():
        copies = (await gateway.read(row))["delivery"]["copies"]
        return all(each["messageId"] for each in copies)

    await until(both_are_recorded, "both cards")
    await restart(gateway, {**first, "name": second["name"]}, {**second, "name": first["name"]})
    await slack.press(cards[1], "Approve", by="ada")

    assert "Approved by ada" in (await telegram.closed(cards[0])).text
    assert "Approved by ada" in (await slack.closed(cards[1])).text


async def test_another_bot_under_the_same_name_posts_the_open_cards_anew(new_chat, new_gateway):
    old = await new_chat("telegram")
    gateway = await new_gateway(old).start()
    row, _ = await posted(gateway, old)
    other = old.sim.add_bot("other_bot")
    group = old.sim.add_group("Approvals", [other, *old.people.values()])
    (bot,) = gateway.config["bots"]

    await restart(gateway, {**bot, "token": other.token, "hitlChat": str(group.id)})

    (card,) = await until(lambda: old.sim.sent_by(other), "the new bot's card")
    assert "Deploy v2?" in show(card).text
    copies = (await gateway.read(row))["delivery"]["copies"]
    assert [each["chat"] for each in copies if each["chat"].startswith(f"{bot['name']}:")] == [
        f"{bot['name']}:{group.id}"
    ]


async def test_a_first_bot_posts_what_is_already_waiting(chat, new_gateway):
    gateway = new_gateway(chat)
    (bot,) = gateway.config["bots"]
    await restart(gateway)
    waiting = await gateway.approval()
    await gateway.approved("Done already?")

    await restart(gateway, bot)
    await chat.press(await chat.card("Deploy v2?"), "Approve", by="ada")
    await gateway.decided(waiting)
    await restart(gateway, bot)

    assert len(chat.messages()) == 1


async def test_a_rename_waits_until_no_replica_has_the_old_name(postgres, telegram, new_gateway):
    database = postgres.new_database()
    serving, renamed = (new_gateway(telegram, database=database) for _ in range(2))
    await serving.start()
    (renamed.folder / "data").mkdir()
    key = (serving.folder / "data" / "encryption.key").read_text()
    (renamed.folder / "data" / "encryption.key").write_text(key)
    renamed.config["bots"][0]["name"] = "renamed"

    with pytest.raises(StartupError, match="Stop them all first"):
        await renamed.start()
