from tests.support.widgets import DENY, link_sent_to, page_of, reviewing, rulings


async def test_a_press_decides_nothing_and_only_its_presser_gets_a_link(chat, new_gateway, visit):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(actions=[reviewing(2), DENY])
    card = await chat.card("Deploy v2?")

    await chat.press(card, "Look closer", by="cleo")
    await chat.told("cleo", "Only an owner")
    await chat.press(card, "Look closer", by="ada")
    link = await link_sent_to(chat, "ada")

    assert "↗ Look closer" in card.buttons
    assert (await gateway.read(row))["requestStatus"] == "pending"
    seen_by_others = [it.text for it in chat.messages()] + chat.notices("cleo")
    assert not any("/login/" in text for text in seen_by_others)

    preview, ada = await visit(gateway, None), await visit(gateway, None)
    await preview.get(link)
    assert (await ada.use(link)).response.url.path == page_of(row)
    assert (await preview.post(link)).status == 401

    await ada.post(page_of(row), action="0", item1="approved", item2="denied")
    assert "Approved 1 of 2 by ada" in (await chat.closed(card)).text
    await chat.press(card, "Look closer", by="bob")
    await chat.told("bob", "already closed")


async def test_with_no_public_url_the_press_says_where_the_inbox_is(chat, new_gateway):
    gateway = new_gateway(chat)
    del gateway.config["server"]["publicUrl"]
    await (await gateway.start()).approval(actions=[reviewing(1)])

    await chat.press(await chat.card("Deploy v2?"), "Look closer", by="ada")

    assert "My login command" in await chat.told("ada", f"inbox, at {gateway.url} ")
    assert not any("/login/" in notice for notice in chat.notices("ada"))


async def test_telegram_says_so_if_it_cannot_message_the_presser(telegram, new_gateway):
    await (await new_gateway(telegram).start()).approval(actions=[reviewing(1)])
    telegram.remove_bot(telegram.dm("bob"))

    await telegram.press(await telegram.card("Deploy v2?"), "Look closer", by="bob")

    await telegram.told("bob", "press Start")
    assert len(telegram.notices("bob")) == 1


async def test_an_addressee_who_is_not_listed_gets_that_one_request(chat, new_gateway, visit):
    gateway = await new_gateway(chat).start()
    stranger = f"{chat.platform}:{chat.users['stranger']}"
    ask = {"kind": "input", "responseSchema": {"type": "object"}, "actions": [reviewing(1)]}
    row = await gateway.open({**ask, "title": "This one", "addressee": stranger})
    other = await gateway.open({**ask, "title": "Also theirs", "addressee": stranger})
    review = {"action": "0", "item1": "denied"}
    card = await chat.card("This one")
    await chat.press(card, "Look closer", by="stranger")
    guest = await visit(gateway, None)
    await guest.use(await link_sent_to(chat, "stranger"))
    await gateway.stop()
    await gateway.start()

    home = await guest.get("/")

    assert [it for it in card.buttons if it != "Comment…"] == ["↗ Look closer", "Cancel request"]
    assert home.opens("Look closer") == page_of(row)
    assert other["hitlId"] not in home.response.text
    assert (await guest.open(other)).status == 404
    assert (await guest.post(page_of(other), **review)).status == 404
    assert (
        "Also theirs" not in (await guest.post("/bulk", ids=other["hitlId"], verdict="deny")).text
    )
    assert (await guest.get("/status")).status == 403
    assert f"Submitted by {stranger}" in (await guest.post(page_of(row), **review)).text
    assert (await gateway.read(row))["response"]["data"] == rulings("denied")
