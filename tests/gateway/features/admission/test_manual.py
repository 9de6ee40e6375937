"""The manual's example of admission, run as it is written."""

from tests.support.manual import configured_from

ADMISSION = "how-to/conversations.md#Admission"


async def test_the_config_on_the_admission_page_admits_only_the_named_chat(
    telegram, new_gateway, monkeypatch
):
    ops, other = telegram.chat_without_bot(), telegram.chat_without_bot()
    variables = {
        "TELEGRAM_OWNER_ID": telegram.users["ada"],
        "TELEGRAM_BOT_TOKEN": telegram.token,
        "TELEGRAM_API_URL": telegram.sim.url,
        "OPS_CHAT_ID": ops,
    }
    for name in variables:  # a developer's own would win over `.env`
        monkeypatch.delenv(name, raising=False)
    await configured_from(ADMISSION, new_gateway(), **variables).start()

    for group in (ops, other):
        await telegram.add_bot(group, by="stranger")
    await telegram.card("stay in this chat?", other)
    for group in (ops, other):
        telegram.people["ada"].say(telegram.groups[group], "/pending@sayso_bot")
    await telegram.settled()

    assert telegram.messages(ops) == []
    assert len(telegram.notices("ada")) == 1
