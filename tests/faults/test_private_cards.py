"""What is meant for one person is never shown to a group."""

import pytest

from tests.support.clarifications import ask_sources
from tests.support.faults import card_of
from tests.support.waiting import until

LINK = "https://accounts.example/in?state=a1b2"
SIGN_IN = {"kind": "sign_in", "service": "Fertility clinic", "url": LINK}
QUESTION = {"kind": "question", "questions": [{"question": "Which fertility clinic?"}]}


def seen_in(chat, group):
    return " ".join([*(it.text for it in chat.messages(group)), *chat.files(group)]).lower()


def never_pressed_start(telegram, person):
    del telegram.account.dms[int(telegram.users[person])]


@pytest.mark.parametrize("ask", [QUESTION, SIGN_IN], ids=["question", "sign-in"])
async def test_the_group_hears_only_that_it_waits_and_start_brings_it(telegram, new_gateway, ask):
    gateway = await new_gateway(telegram).start()
    never_pressed_start(telegram, "cleo")
    row = await gateway.open({**ask, "addressee": "cleo", "message": "fertility " * 1000})

    stand_in = await card_of(gateway, telegram, row)
    await telegram.reply(stand_in, "The one in town", by="cleo")
    await telegram.settled()

    assert (stand_in.chat, stand_in.buttons) == (telegram.hitl_chat, {})
    assert "Something waits for “cleo”" in stand_in.text
    assert "press Start" in stand_in.text
    waiting = await gateway.read(row)
    assert (waiting["requestStatus"], waiting["delivery"]["state"]) == ("pending", "queued")

    await telegram.command("start", by="cleo")
    await telegram.card("ertility", telegram.dm("cleo"))
    await gateway.delivery(row, "delivered")
    await gateway.cancel(row, reason="No fertility clinic is needed.")
    await telegram.shows(stand_in, "Nothing more is needed")
    seen = seen_in(telegram, telegram.hitl_chat)
    assert [it for it in ("fertility", "state=") if it in seen] == []


@pytest.mark.parametrize("why", ["no account", "business", "a named DM"])
async def test_every_way_to_a_dm_falls_back_on_a_stand_in(chat, new_gateway, why):
    gateway = new_gateway(chat)
    where = {
        "no account": {"addressee": "cleo"},
        "business": {"business": True, "chat": chat.address(chat.team_chat)},
        "a named DM": {"chat": f"off:{chat.dm('stranger')}"},
    }[why]
    if why == "a named DM":
        gateway.config["bots"].append({"name": "off", "platform": chat.platform, "token": ""})
    else:
        name = "ada" if why == "business" else "cleo"
        del next(it for it in gateway.config["people"] if it["name"] == name)[chat.platform]
    await gateway.start()

    stand_in = await card_of(gateway, chat, await gateway.open({**QUESTION, **where}))

    assert stand_in.chat == chat.hitl_chat
    assert "Something waits for" in stand_in.text
    assert "fertility" not in seen_in(chat, chat.hitl_chat)


async def test_no_reminder_or_closing_note_names_it_in_the_group(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    never_pressed_start(telegram, "cleo")
    row = await ask_sources(gateway, addressee="cleo", remindEveryMs=60_000)
    stand_in = await card_of(gateway, telegram, row)

    stored = await gateway.ctx.read(lambda tables: tables.requests.get(row["hitlId"]))
    await gateway.cancel(row)
    await telegram.shows(stand_in, "Nothing more is needed")
    last = await card_of(gateway, telegram, await gateway.approval())

    assert stored.reminders.by_copy == {}
    assert [it.id for it in telegram.messages(telegram.hitl_chat)] == [stand_in.id, last.id]


async def test_an_owners_dm_is_no_group_and_gets_the_whole_card(telegram, new_gateway):
    gateway = new_gateway(telegram)
    del gateway.config["bots"][0]["hitlChat"]
    await gateway.start()
    never_pressed_start(telegram, "cleo")

    card = await card_of(gateway, telegram, await gateway.open({**QUESTION, "addressee": "cleo"}))

    assert card.chat == telegram.dm("ada")
    assert "Which fertility clinic?" in card.text


async def test_in_a_group_a_sign_in_link_goes_only_to_who_may_use_it(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    ask = {**SIGN_IN, "addressee": "cleo", "chat": chat.address(chat.team_chat)}
    card = await card_of(gateway, chat, await gateway.open(ask))

    def sent_to(person):
        in_dm = [it.text for it in chat.messages(chat.dm(person))]
        return [it for it in (*in_dm, *chat.notices(person)) if LINK in it]

    await chat.press(card, "Send me the link", by="dan")
    await chat.press(card, "Send me the link", by="cleo")

    await until(lambda: sent_to("cleo"), "the link")
    assert sent_to("dan") == []
    assert "accounts.example" in card.text
    assert "state=" not in seen_in(chat, chat.team_chat)


async def test_a_group_never_sees_a_clarifications_values_on_its_card(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await ask_sources(gateway, addressee="cleo", chat=telegram.address(telegram.team_chat))
    card = await card_of(gateway, telegram, row)

    await telegram.press(card, "Customer records", by="cleo")
    await telegram.told("cleo", "Sources: Customer records")
    ticking = await telegram.shows(card, "for cleo")
    await telegram.press(ticking, "Done", by="cleo")
    await telegram.reply(await telegram.shows(card, "Field 2"), "my divorce", by="cleo")
    last_look = await telegram.shows(card, "last look")
    await telegram.press(last_look, "Submit", by="cleo")

    assert list(ticking.buttons)[:3] == list(card.buttons)[:3]
    assert [it for it in ("Customer", "divorce") if it in ticking.text + last_look.text] == []
    assert "Sources: given" in last_look.text
    data = (await gateway.decided(row))["response"]["data"]
    assert data == {"sources": ["crm"], "details": "my divorce"}
