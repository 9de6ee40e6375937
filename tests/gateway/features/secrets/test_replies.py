from gateway.core.cards.buttons import FormButton, FormCode
from tests.support.faults import card_of, is_pending, told_times
from tests.support.secrets import SECRET, ask_secret, give_secret

WARNING = "Never type a secret in a chat"


async def test_a_reply_is_refused_from_anyone_open_or_closed(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await ask_secret(gateway)
    card = await card_of(gateway, chat, row)

    for person in ("ada", "stranger"):
        await chat.reply(card, SECRET, by=person)
        await chat.told(person, WARNING)
    assert await is_pending(gateway, row)
    await give_secret(gateway, row)
    await chat.reply(await chat.closed(card), SECRET, by="stranger")

    await told_times(chat, "stranger", WARNING, 2)


async def test_no_button_opens_a_form_in_the_chat(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    card = await card_of(gateway, chat, await ask_secret(gateway))
    card_id = card.button("privately").partition(":")[0]

    for code in ("reply0", FormCode(FormButton.OPEN)):
        await chat.press(card, data=f"{card_id}:{code}", by="ada")

    assert list(card.buttons) == ["🔒 Enter it privately", "Cancel request"]
    await told_times(chat, "ada", "does not belong", 2)


async def test_telegram_deletes_the_reply_wherever_the_bot_may(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    telegram.people["ada"].set_status(
        telegram.account, telegram.groups[telegram.team_chat], "administrator"
    )
    replies = []

    for chat in (telegram.dm("ada"), telegram.team_chat, telegram.hitl_chat):
        row = await ask_secret(gateway, chat=telegram.address(chat))
        card = telegram.original(await card_of(gateway, telegram, row))
        replies.append(telegram.people["ada"].reply(card, SECRET))

    await told_times(telegram, "ada", WARNING, 3)
    assert [reply.deleted for reply in replies] == [True, True, False]
