"""`kill -9` between the steps of a reminded route, a grant and an admission."""

from tests.support import grants
from tests.support.faults import card_of
from tests.support.grants import THREE, allowed, change, check, ok, pending, with_policy
from tests.support.routes import add_route, escalate
from tests.support.waiting import until

SAME = {"operation": "make deploy", "remember": {"key": "deploy", "forMs": 30 * 60_000}}


async def test_reminders_grants_and_admissions_carry_on_after_each_kill_9(telegram, new_gateway):
    chat, group = telegram, telegram.chat_without_bot()
    gateway = with_policy(new_gateway(chat))
    add_route(gateway, "person:ada", "person:bob", name="backup")
    await gateway.spawn()
    routed = await gateway.approval("Renew?", route="backup", remindEveryMs=50, maxReminders=1)
    agent = await gateway.register("Mailer", role="mailer")
    wanted = await ok(grants.ask(gateway, THREE, agent, maxCalls=2), 201)
    grant_card = await card_of(gateway, chat, wanted)
    await chat.press(grant_card, "files:delete", by="ada")
    await chat.shows(grant_card, "2 of 3")
    remember_card = await card_of(gateway, chat, await gateway.approval(**SAME))
    await chat.add_bot(group, by="stranger")
    (admission,) = await until(lambda: pending(gateway, kind="admission"))
    admission_card = await card_of(gateway, chat, admission)
    first_card = await card_of(gateway, chat, routed)

    await gateway.kill()
    await gateway.spawn()

    await until(lambda: chat.replies_to(first_card), "ada's reminder")
    assert (await ok(check(gateway, "crm:write", agent, ask=True)))["hitlId"] == wanted["hitlId"]
    await chat.press(chat.now(grant_card), "Approve 2 of 3", by="ada")
    outcome = (await gateway.decided(wanted))["outcome"]
    assert await allowed(gateway, "email:send", agent)
    await chat.press(remember_card, "Allow for 30 minutes", by="ada")
    await chat.closed(remember_card)
    chat.outage(True)
    await ok(escalate(gateway, routed, "ada"))
    await ok(gateway.answer(admission, {"actionId": "deny"}))

    await gateway.kill()
    chat.outage(False)
    await gateway.start()

    backup_card = await chat.card("Approval needed", chat.dm("bob"))
    await until(lambda: chat.replies_to(backup_card), "bob's reminder")
    await chat.closed(first_card)
    assert [await allowed(gateway, "crm:write", agent) for _ in range(2)] == [True, False]
    assert (await ok(change(gateway, "extend", outcome, maxCalls=1)))["status"] == "live"
    assert (await gateway.approval(**SAME))["outcome"]["verdict"] == "approved"
    await until(lambda: not chat.has_bot(group), "the bot to leave")
    assert "Denied by ada" in chat.now(admission_card).text
