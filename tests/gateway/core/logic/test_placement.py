"""Where a card goes."""

import pytest

from tests.support.waiting import until


@pytest.fixture
async def persona(new_chat):
    """A second Telegram bot, which runs the role `seller`."""
    driver = await new_chat("telegram")
    driver.bot = "shop"
    return driver


@pytest.fixture
async def gateway(telegram, slack, persona, new_gateway):
    gateway = new_gateway(telegram, slack, persona)
    gateway.config["bots"][2]["role"] = "seller"
    gateway.config["chats"] = {"team": slack.address(slack.team_chat)}
    gateway.write("role-seller.md", "---\ncapabilities: ['*']\n---\n")
    gateway.write("constitution/MANIFEST.yaml", "delegation: {parentFirstMs: 0}")
    return gateway


async def chats_of(gateway, row):
    async def all_posted():
        copies = (await gateway.read(row))["delivery"]["copies"]
        return all(each["messageId"] for each in copies) and {each["chat"] for each in copies}

    return await until(all_posted, "every card to be posted")


def direct(person, *chats):
    return {chat.address(chat.users[person]) for chat in chats}


async def test_the_first_matching_case_decides(gateway, telegram, slack, persona):
    await gateway.start()
    hitl = {chat.address(chat.hitl_chat) for chat in (telegram, slack)}
    team, shop = slack.address(slack.team_chat), persona.address(persona.team_chat)
    seller = {"agentId": (await gateway.register("seller", role="seller"))["agentId"]}
    worker = {"agentId": (await gateway.register("worker"))["agentId"]}
    cases = [
        ("question", {"business": True, "chat": shop, "addressee": "cleo"}, direct("ada", persona)),
        ("approval", {"business": True, "chat": "team", "addressee": "dan"}, direct("ada", slack)),
        ("approval", {"chat": shop, "addressee": "cleo", **seller}, hitl),
        ("approval", {"addressee": "cleo"}, hitl),
        ("approval", {"chat": "team", "addressee": "bob"}, {team}),
        ("question", {"chat": "team", "addressee": "cleo", **seller}, {team}),
        ("question", {"addressee": "cleo", **seller}, direct("cleo", persona)),
        ("question", {"addressee": "cleo"}, direct("cleo", telegram, slack)),
        ("approval", {"addressee": "bob"}, direct("bob", telegram, slack)),
        ("question", {"addressee": "slack:U0STRANGER"}, direct("stranger", slack)),
        ("approval", seller, direct("ada", persona)),
        ("approval", worker, hitl),
        ("question", {}, hitl),
    ]

    for kind, fields, expected in cases:
        row = await getattr(gateway, kind)(**fields)
        assert await chats_of(gateway, row) == expected, (kind, fields)

    rerouted = telegram.messages(telegram.hitl_chat)[0]
    assert shop in rerouted.text
    assert "cleo" in rerouted.text


async def test_the_context_comes_from_the_request_then_the_nearest_agent(gateway, telegram, slack):
    await gateway.start()
    team = telegram.address(telegram.team_chat)
    root = await gateway.register("root", chat="team", addressee="dan")
    middle = await gateway.register("middle", parentId=root["agentId"], chat=team)
    leaf = await gateway.register("leaf", by=middle)
    outside = await gateway.register("outside", chat=team, business=True)
    below = await gateway.register("below", parentId=outside["agentId"], business=False)

    inherited = await gateway.question(by=leaf)
    own = await gateway.question(agentId=leaf["agentId"], chat="team")
    business = await gateway.question(agentId=below["agentId"], business=False)

    assert inherited["context"]["addressee"] == "dan"
    assert await chats_of(gateway, inherited) == {team}
    assert await chats_of(gateway, own) == {slack.address(slack.team_chat)}
    assert await chats_of(gateway, business) == direct("ada", telegram)


async def test_with_no_hitl_chat_the_primary_owner_gets_the_card(gateway, telegram, slack):
    for bot in gateway.config["bots"]:
        del bot["hitlChat"]
    await gateway.start()

    assert await chats_of(gateway, await gateway.approval()) == direct("ada", telegram, slack)


async def test_with_no_chiefs_bot_a_request_is_for_the_inbox_only(gateway, persona):
    gateway.config["bots"][0]["token"] = ""
    gateway.config["bots"][1]["role"] = "seller"
    await gateway.start()

    delivery = (await gateway.read(await gateway.approval()))["delivery"]

    assert (delivery["state"], delivery["attempts"], delivery["copies"]) == ("inbox_only", 0, [])
    assert delivery["lastError"] is delivery["reason"] is None


async def test_a_business_card_never_falls_back_to_the_counterparts_chat(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    telegram.remove_bot(telegram.dm("ada"))

    row = await gateway.approval(business=True, chat=telegram.address(telegram.hitl_chat))

    await gateway.delivery(row, "undeliverable")
    assert telegram.messages() == []
