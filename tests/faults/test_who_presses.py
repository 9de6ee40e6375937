"""The person is checked on every way into a card, not only on its main buttons."""

from tests.support.faults import card_of, caught_up, choices, is_pending, told_times

OWNERS_ONLY = "Only an owner can decide this"
NOT_ASKED = "Only the person who was asked"


async def test_only_an_owner_can_approve_deny_cancel_or_reply_to_an_approval(chat, gateway):
    row = await gateway.approval(addressee="cleo")
    card = await card_of(gateway, chat, row)

    for person in ("cleo", "stranger"):
        for label in ("Approve", "Deny", "Cancel"):
            await chat.press(card, label, by=person)
        await chat.reply(card, "yes", by=person)
        await told_times(chat, person, OWNERS_ONLY, 4)

    await caught_up(gateway, chat)
    assert chat.now(card) == card
    assert len(chat.messages(chat.hitl_chat)) == 2
    stored = await gateway.read(row)
    assert stored["requestStatus"] == "pending"
    refusals = [(s["by"], s["surface"]) for s in stored["timeline"] if s["type"] == "refused"]
    stranger = f"{chat.platform}:{chat.users['stranger']}"
    assert refusals == [("cleo", chat.platform)] * 4 + [(stranger, chat.platform)] * 4


async def test_each_step_of_a_card_is_checked(chat, gateway):
    questions = [choices("Region?", "eu", "us"), choices("Extras?", "cdn", "waf", multiSelect=True)]
    where = {"chat": chat.address(chat.team_chat), "addressee": "cleo"}
    row = await gateway.open({"kind": "question", "questions": questions, **where})
    first = await card_of(gateway, chat, row)

    await chat.press(first, "us", by="dan")
    await chat.press(first, "eu", by="cleo")
    second = await chat.shows(first, "Question 2 of 2")
    await chat.press(second, "cdn", by="cleo")
    for label in ("waf", "Done", "Cancel"):
        await chat.press(second, label, by="dan")
    await chat.reply(second, "nothing", by="dan")
    await told_times(chat, "dan", NOT_ASKED, 5)
    assert await is_pending(gateway, row)
    await chat.press(second, "Done", by="cleo")

    decided = await gateway.decided(row)
    assert decided["response"] == {"answers": [{"selected": ["eu"]}, {"selected": ["cdn"]}]}
    assert decided["respondedBy"] == "cleo"


async def test_an_unlisted_addressee_answers_and_an_owner_may_too(chat, gateway):
    stranger = f"{chat.platform}:{chat.users['stranger']}"
    for person, name in (("stranger", stranger), ("bob", "bob")):
        where = {"chat": chat.address(chat.team_chat), "addressee": stranger}
        row = await gateway.question(options=["eu", "us"], **where)
        await chat.press(await card_of(gateway, chat, row), "eu", by=person)

        decided = await gateway.decided(row)
        assert (decided["respondedBy"], decided["outcome"]["responder"]) == (name, "person")


async def test_forged_button_data_decides_nothing(chat, gateway):
    locked = await gateway.approval("Locked?", cancellable=False, allowReply=False)
    beside = await gateway.approval("Beside?")
    elsewhere = await gateway.approval("Elsewhere?", chat=chat.address(chat.team_chat))
    rows = (locked, beside, elsewhere)
    card, neighbour, far = [await card_of(gateway, chat, row) for row in rows]
    own, _, _ = card.button("Approve").partition(":")
    _, _, cancel = neighbour.button("Cancel").partition(":")
    forgeries = [
        neighbour.button("Approve"),
        far.button("Approve"),
        *(f"{own}:{choice}" for choice in ("a2", "a-1", "approve", "q0.0", "reply0", "", cancel)),
        f"{locked['hitlId']}:a0",
        "approve",
    ]

    for data in forgeries:
        await chat.press(card, data=data, by="ada")

    await told_times(chat, "ada", "does not belong", len(forgeries))
    assert [await is_pending(gateway, row) for row in rows] == [True] * 3


async def test_a_late_press_or_reply_is_told_the_real_outcome(chat, gateway):
    row = await gateway.approval()
    card = await card_of(gateway, chat, row)
    await chat.press(card, "Deny", by="bob")
    await gateway.decided(row)

    await chat.press(card, "Approve", by="ada")
    await chat.reply(card, "do it anyway", by="ada")

    await told_times(chat, "ada", "Denied by bob", 2)
    assert (await gateway.read(row))["outcome"]["verdict"] == "denied"
