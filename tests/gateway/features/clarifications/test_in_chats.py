"""A model names an intent, and the gateway words the question."""

from tests.support.clarifications import ALL_SOURCES, SOURCES, ask_sources
from tests.support.faults import card_of
from tests.support.forms import Filler

INTENT = {"intent": "source_choice"}


async def test_best_judgment_then_stop_asking_then_never_asked(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    where = {"chat": chat.address(chat.team_chat), "addressee": "cleo"}
    agent = await gateway.register("researcher", available=SOURCES, **where)

    for label, action in (("Use best judgment", "best_judgment"), ("Stop asking", "stop_asking")):
        row = await gateway.open(INTENT, by=agent)
        card = await card_of(gateway, chat, row)
        assert "Which sources should I use?" in card.text
        await chat.press(card, label, by="cleo")
        closed = await gateway.decided(row, by=agent)
        assert closed["response"] == {"actionId": action, "data": ALL_SOURCES}
        assert closed["respondedBy"] == "cleo"
    assert "clarify on" in await chat.told("cleo", "now off for cleo")
    assert "clarify on" in (await chat.closed(card)).text

    unasked = await gateway.open(INTENT, by=agent)
    assert unasked["response"]["data"] == ALL_SOURCES
    assert (await gateway.read(unasked))["delivery"]["copies"] == []

    await chat.command("clarify on", by="cleo")
    await card_of(gateway, chat, await gateway.open(INTENT, by=agent))
    assert len(chat.messages(chat.team_chat)) == 3


async def choose_in_telegram(telegram, card):
    cleo = Filler(telegram, card, "cleo")
    await telegram.press(card, "Customer records", by="cleo")
    await cleo.presses("Done", then="Details")
    await cleo.types("Only 2027", then="last look")
    await cleo.presses("Submit", then="Submitted")


async def choose_in_slack(slack, card):
    await slack.press(card, "Fill in", by="cleo")
    given = {"Sources": ["Customer records"], "Details": "Only 2027"}
    assert await slack.fill_in(given, by="cleo") == {}


async def test_sources_are_chosen_in_a_group_and_left_off_its_closed_card(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await ask_sources(gateway, chat=chat.address(chat.team_chat), addressee="cleo")
    card = await card_of(gateway, chat, row)

    await {"telegram": choose_in_telegram, "slack": choose_in_slack}[chat.platform](chat, card)

    closed = await gateway.decided(row)
    assert closed["response"] == {"data": {"sources": ["crm"], "details": "Only 2027"}}
    text = (await chat.closed(card)).text
    assert [value for value in ("Customer records", "Only 2027") if value in text] == []


async def test_cancel_and_expiry_abandon_the_work_and_tell_the_chat(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    cancelled = await ask_sources(gateway)
    card = await card_of(gateway, chat, cancelled)

    await chat.press(card, "Cancel", by="ada")
    expired = await ask_sources(gateway, chat=chat.address(chat.team_chat), expiresInMs=1)

    assert "abandoned" in (await chat.closed(card)).text
    await chat.card("was cancelled, so the work that waited for it was abandoned", chat.hitl_chat)
    await chat.card("was not answered in time, so the work", chat.team_chat)
    assert [(await gateway.decided(row))["response"] for row in (cancelled, expired)] == [None] * 2


async def test_an_outside_counterpart_is_not_told(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await ask_sources(gateway, chat=chat.address(chat.team_chat), business=True)
    await card_of(gateway, chat, row)

    await gateway.cancel(row)
    marker = await gateway.question("Marker?", chat=chat.address(chat.team_chat))

    await chat.card("was cancelled, so the work", chat.dm("ada"))
    assert chat.messages(chat.team_chat) == [await card_of(gateway, chat, marker)]
