"""Topics, upgrades, DMs and deleted cards, through the real gateway."""

from tests.support.telegram import show
from tests.support.waiting import until


async def test_a_card_in_a_topic_is_answered_only_by_a_real_reply(telegram, running, ada):
    forum = telegram.add_group("Forum", forum=True)
    ada.set_status(telegram.account, forum, "administrator")  # so that it hears everything
    topic = ada.create_topic(forum, "Deploys")
    row = await running.question("Which region?", chat=f"tg:{forum.id}:{topic}")
    card = await telegram.card("Which region?")

    ada.say(forum, "just chatting", topic=topic)
    await telegram.reply(card, "eu-west", by="ada")

    assert card.thread == str(topic)
    assert (await running.decided(row))["outcome"]["quote"] == "eu-west"
    await telegram.shows(card, "eu-west")


async def test_id_gives_a_topics_address_but_not_a_reply_chains(telegram, running, ada, group):
    forum = telegram.add_group("Forum", forum=True)
    topic = ada.create_topic(forum, "Deploys")

    in_topic = await telegram.answer_to(ada.say(forum, "/ID@Sayso_Bot", topic=topic))
    in_chain = await telegram.answer_to(ada.reply(ada.say(group, "hello"), "/id"))

    assert in_topic.topic == topic
    assert f"tg:{forum.id}:{topic}" in in_topic.text.plain
    assert f"tg:{group.id}" in in_chain.text.plain.split()


async def test_open_cards_and_new_ones_follow_a_group_that_is_upgraded(telegram, running, ada):
    basic = telegram.add_group("Small", basic=True)
    row = await running.approval("Deploy v2?", chat=f"tg:{basic.id}")
    await running.delivery(row, "delivered")

    moved = str(ada.upgrade(basic).id)
    await telegram.settled()
    await running.approval("Deploy v3?", chat=f"tg:{basic.id}")

    await telegram.card("Deploy v3?", moved)
    card = await telegram.card("Deploy v2?", moved)
    await telegram.press(card, "Approve", by="ada")
    assert (await running.decided(row))["outcome"]["verdict"] == "approved"
    await telegram.closed(card)
    assert len(telegram.messages(moved)) == 2


async def test_an_upgrade_that_was_missed_is_learnt_from_the_refusal(telegram, new_gateway, ada):
    basic = telegram.add_group("Small", basic=True)
    moved = str(ada.upgrade(basic).id)
    telegram.account.updates.drop_pending()
    gateway = await new_gateway(telegram).start()

    await gateway.approval("Deploy v2?", chat=f"tg:{basic.id}")

    assert (await telegram.card("Deploy v2?")).chat == moved


async def test_an_owners_card_arrives_once_they_start_the_bot(telegram, new_gateway, ada):
    del telegram.account.dms[ada.user.id]
    gateway = new_gateway(telegram)
    del gateway.config["bots"][0]["hitlChat"]
    await gateway.start()
    row = await gateway.approval("Deploy v2?")
    stuck = await gateway.delivery(row, "undeliverable")
    assert "press Start" in stuck["delivery"]["lastError"]

    greeting = await telegram.command("start", by="ada")

    assert telegram.users["ada"] in greeting
    await telegram.card("Deploy v2?", telegram.dm("ada"))


async def test_a_refused_card_arrives_once_the_bot_is_added_again(telegram, running, ada, group):
    telegram.remove_bot(telegram.hitl_chat)
    await telegram.settled()
    await running.delivery(await running.approval("Deploy v2?"), "undeliverable")

    ada.set_status(telegram.account, group, "member")

    await telegram.card("Deploy v2?", telegram.hitl_chat)


async def test_a_press_on_a_deleted_card_counts_and_holds_up_nothing(telegram, running, ada):
    forum = telegram.add_group("Forum", forum=True)
    address = f"tg:{forum.id}:{ada.create_topic(forum, 'Deploys')}"
    row = await running.approval("Deploy v2?", chat=address)
    await running.delivery(row, "delivered")
    card = forum.messages[-1]

    ada.delete(card)
    ada.press(card, show(card).button("Approve"))

    assert (await running.decided(row))["outcome"]["verdict"] == "approved"
    await until(lambda: any(call.method == "editMessageText" for call in telegram.sim.calls))
    await running.approval("Deploy v3?", chat=address)
    await telegram.card("Deploy v3?")


async def test_two_bots_in_one_persons_dms_do_not_mix_their_cards(telegram, new_gateway, ada):
    second = telegram.sim.add_bot("second_bot")
    first_dm, second_dm = ada.dm(telegram.account), ada.dm(second)
    gateway = new_gateway(telegram)
    bots = gateway.config["bots"]
    bots.append({**bots[0], "name": "tg2", "token": second.token, "role": "mailer"})
    await gateway.start()
    one = await gateway.question("First?", chat=f"tg:{ada.user.id}")
    two = await gateway.question("Second?", chat=f"tg2:{ada.user.id}")
    for row in (one, two):
        await gateway.delivery(row, "delivered")
    (first_card,), (second_card,) = first_dm.messages, second_dm.messages
    assert (first_card.chat.id, first_card.id) == (second_card.chat.id, second_card.id)

    ada.reply(second_card, "to the second")
    assert (await gateway.decided(two))["outcome"]["quote"] == "to the second"
    ada.reply(first_card, "to the first")
    assert (await gateway.decided(one))["outcome"]["quote"] == "to the first"
