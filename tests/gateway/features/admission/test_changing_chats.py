"""A chat keeps its admission when it changes, though the platform says that the bot was added."""

import pytest

from tests.support.grants import pending
from tests.support.waiting import until

ASKS = "stay in this chat?"

in_either_order = pytest.mark.parametrize("members_first", [False, True])


async def upgrade(telegram, group, by, members_first):
    supergroup = telegram.people[by].upgrade(telegram.groups[group], members_first=members_first)
    telegram.groups[str(supergroup.id)] = supergroup
    await telegram.settled()
    return str(supergroup.id)


async def assert_takes_cards(gateway, chat, named, shown_in):
    await gateway.question("Which region?", chat=chat.address(named))
    assert (await chat.card("Which region?")).chat == shown_in
    assert await pending(gateway, kind="admission") == []


@in_either_order
@pytest.mark.parametrize("added_by", ["ada", None])
async def test_an_upgraded_group_stays_admitted(
    telegram, new_gateway, database, added_by, members_first
):
    gateway = await new_gateway(telegram, database=database).start()
    old = str(telegram.add_group("Small", basic=True).id)
    if added_by:
        telegram.remove_bot(old)
        await telegram.add_bot(old, by=added_by)

    new = await upgrade(telegram, old, "stranger", members_first)

    await assert_takes_cards(gateway, telegram, old, new)
    assert [card for card in telegram.messages() if ASKS in card.text] == []


async def test_an_upgrade_that_is_reported_late_withdraws_the_admission(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    basic, updates = telegram.add_group("Small", basic=True), telegram.account.updates
    new = str(telegram.people["stranger"].upgrade(basic, members_first=True).id)
    _, *upgrade_updates = updates.pending
    for update in upgrade_updates:
        updates.withhold(update)
    card = await telegram.card(ASKS, new)

    for update in upgrade_updates:
        updates.repeat(update)

    await telegram.closed(card)
    await assert_takes_cards(gateway, telegram, basic.id, new)


@in_either_order
@pytest.mark.parametrize("by", ["stranger", "ada"])
async def test_an_upgrade_admits_no_group_that_was_waiting(
    telegram, new_gateway, by, members_first
):
    gateway = await new_gateway(telegram).start()
    old = telegram.chat_without_bot(basic=True)
    await telegram.add_bot(old, by="stranger")
    await telegram.card(ASKS, old)

    new = await upgrade(telegram, old, by, members_first)

    card = await telegram.card(ASKS, new)
    assert len(await pending(gateway)) == 1
    await telegram.press(card, "Deny", by="ada")
    await until(lambda: not telegram.has_bot(new), "the bot to leave")


@in_either_order
@pytest.mark.parametrize("overtaken_by", [1, 2, 3])
async def test_an_addition_that_the_upgrade_overtakes_is_asked_about(
    new_chat, new_gateway, overtaken_by, members_first
):
    """A webhook gets the updates of two chats in any order."""
    telegram = await new_chat("telegram", "webhook")
    gateway, updates = await new_gateway(telegram).start(), telegram.account.updates
    basic, stranger = telegram.chat_without_bot(basic=True), telegram.people["stranger"]
    stranger.set_status(telegram.account, telegram.groups[basic], "member")
    new = stranger.upgrade(telegram.groups[basic], members_first=members_first)
    addition, *upgrade_updates = updates.pending
    for update in updates.pending:
        updates.withhold(update)
    upgrade_updates.insert(overtaken_by, addition)

    for update in upgrade_updates:
        updates.release(update)
        await telegram.settled()

    card = await telegram.card(ASKS, str(new.id))
    assert len(await pending(gateway)) == 1
    await telegram.press(card, "Deny", by="ada")
    await until(lambda: not new.has(telegram.account.user), "the bot to leave")


async def test_an_addition_that_comes_again_after_an_upgrade_asks_no_more(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    old = telegram.chat_without_bot(basic=True)
    await telegram.add_bot(old, by="stranger")
    addition = telegram.account.updates.last
    new = await upgrade(telegram, old, "stranger", members_first=False)
    await telegram.press(await telegram.card(ASKS, new), "Approve", by="ada")

    telegram.account.updates.repeat(addition)
    await telegram.settled()

    await assert_takes_cards(gateway, telegram, old, new)


@in_either_order
async def test_a_stranger_who_adds_the_bot_again_after_an_upgrade_is_asked_about(
    telegram, new_gateway, members_first
):
    await new_gateway(telegram).start()
    old = str(telegram.add_group("Small", basic=True).id)
    new = await upgrade(telegram, old, "ada", members_first)

    telegram.remove_bot(new)
    await telegram.add_bot(new, by="stranger")

    assert await telegram.card(ASKS, new)


async def test_an_addition_after_a_removal_is_not_taken_for_an_upgrade(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    basic, updates = telegram.add_group("Small", basic=True), telegram.account.updates
    new = telegram.people["ada"].upgrade(basic)
    updates.drop_pending()  # as after a day's outage
    telegram.groups[str(new.id)] = new
    await assert_takes_cards(gateway, telegram, basic.id, str(new.id))

    telegram.remove_bot(str(new.id))
    await telegram.add_bot(str(new.id), by="stranger")

    assert len(await pending(gateway, kind="admission")) == 1


@pytest.mark.parametrize("invited", [True, False])
async def test_a_slack_channel_that_is_made_private_stays_admitted(slack, new_gateway, invited):
    gateway = await new_gateway(slack).start()
    channel = slack.team_chat
    if invited:
        await slack.add_bot(channel, by="ada")
    else:
        await gateway.delivery(await gateway.approval(chat=slack.address(channel)), "delivered")

    slack.people["stranger"].make_private(channel)
    await slack.settled()

    await assert_takes_cards(gateway, slack, channel, channel)


async def test_making_a_slack_channel_private_does_not_admit_it(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    channel = slack.chat_without_bot()
    await slack.add_bot(channel, by="stranger")
    await gateway.delivery((await pending(gateway))[0], "delivered")

    slack.people["stranger"].make_private(channel)
    await slack.settled()

    await gateway.question("Which region?", chat=slack.address(channel))
    assert (await slack.card("Which region?")).chat == slack.hitl_chat


async def test_a_slack_channel_that_the_bot_could_not_join_is_not_admitted(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    channel = slack.chat_without_bot()
    slack.sim.workspace.scopes.remove("channels:join")
    await gateway.question("Which region?", chat=slack.address(channel))
    await slack.card("Which region?", slack.hitl_chat)

    slack.people["stranger"].invite_bot(channel, named=False)

    assert await slack.card(ASKS, channel)


async def test_cards_follow_a_slack_channel_that_gets_another_id(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    row = await gateway.approval(chat=slack.address(slack.team_chat))
    await gateway.delivery(row, "delivered")

    new = slack.people["cleo"].share_externally(slack.team_chat)

    await until(lambda: len(slack.messages(new)) == 2, "the card to be posted again")
    await slack.press(slack.messages(new)[-1], "Approve", by="ada")
    assert (await gateway.decided(row))["outcome"]["verdict"] == "approved"
    await assert_takes_cards(gateway, slack, slack.team_chat, new)
