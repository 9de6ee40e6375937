"""A card keeps looking for a person, but lets them sleep."""

from uuid import uuid4

from tests.support.away import quiet_now
from tests.support.routes import add_route, escalate
from tests.support.waiting import until

OFTEN = 50  # ms; the sweep is slower than this


async def reminded(chat, card, times=1):
    await until(lambda: len(chat.replies_to(card)) >= times, f"{times} reminders")
    return chat.replies_to(card)


async def two_sweeps(gateway, chat):
    """Whatever was due before this call has been queued by its end, and in this chat, sent."""
    marker = f"Marker {uuid4().hex}?"
    place = {"chat": chat.address(chat.team_chat), "addressee": "dan"}
    await gateway.question(marker, remindEveryMs=OFTEN, maxReminders=2, **place)
    await reminded(chat, await chat.card(marker), 2)


async def test_a_sleeping_person_is_not_reminded_and_the_backup_is(chat, new_gateway):
    gateway = new_gateway(chat)
    add_route(gateway, {"to": ["person:ada"], "timeout": "1500ms"}, "person:bob")
    quiet_now(gateway, "ada")
    await gateway.start()
    row = await gateway.approval(remindEveryMs=OFTEN, maxReminders=1)

    backup = await chat.card("Approval needed", chat.dm("bob"))

    (reminder,) = await reminded(chat, backup)
    assert (backup.silent, reminder.silent, reminder.quoted) == (False, False, "Deploy v2?")
    assert not any(chat.replies_to(card) for card in chat.messages(chat.dm("ada")))
    await chat.press(backup, "Approve", by="bob")
    assert (await gateway.decided(row))["respondedBy"] == "bob"


async def test_each_tier_counts_from_zero(slack, new_gateway):
    gateway = new_gateway(slack)
    add_route(gateway, "person:ada", "person:bob")
    await gateway.start()
    row = await gateway.approval(remindEveryMs=OFTEN, maxReminders=1)
    first = await slack.card("Approval needed", slack.dm("ada"))
    await reminded(slack, first)

    await escalate(gateway, row, by="ada")

    await reminded(slack, await slack.card("Approval needed", slack.dm("bob")))
    assert len(slack.replies_to(first)) == 1


async def test_a_role_reminds_three_times_and_a_reply_to_a_reminder_answers(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.write("role-eager.md", f"---\nasking: {{remindEveryMs: {OFTEN}}}\n---\n")
    await gateway.start()
    agent = await gateway.register("coder", role="eager", addressee="cleo")
    row = await gateway.question("Which region? @ada <!here>", by=agent)
    card = await chat.card("Which region?")
    await gateway.delivery(row, "delivered")
    await gateway.stop()
    await gateway.start()
    await reminded(chat, card, 3)
    await two_sweeps(gateway, chat)

    reminders = chat.replies_to(card)
    await chat.reply(reminders[0], "eu-west", by="cleo")

    decided = await gateway.decided(row)
    assert decided["response"] == {"answers": [{"text": "eu-west"}]}
    assert [step["type"] for step in decided["timeline"]].count("reminded") == 3
    await chat.closed(card)
    assert chat.replies_to(card) == reminders
    assert [reminder.pings for reminder in reminders] == [()] * 3


async def test_a_backlog_uses_up_no_reminder_and_a_closed_request_gets_none(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    first, second, third = (telegram.sim.faults.hold_next("sendMessage") for _ in range(3))
    rows = [await gateway.approval(title, remindEveryMs=OFTEN, maxReminders=2) for title in "AB"]
    await gateway.approval("C")
    first.release()
    second.release()
    await third.reached.wait()
    still_open, closed = telegram.messages()
    await two_sweeps(gateway, telegram)

    await gateway.approve(rows[1])
    third.release()

    await reminded(telegram, still_open, 2)
    assert telegram.replies_to(closed) == []


async def test_quiet_hours_silence_a_dm_and_hold_back_its_reminders(telegram, new_gateway):
    gateway = new_gateway(telegram)
    quiet_now(gateway, "ada", "bob", "cleo")
    await gateway.start()
    team = telegram.address(telegram.team_chat)
    await gateway.question("In her DM?", addressee="cleo", remindEveryMs=OFTEN)
    await gateway.question("In her team?", addressee="cleo", chat=team, remindEveryMs=OFTEN)
    await gateway.approval("For the owners?", remindEveryMs=OFTEN)
    cards = [await telegram.card(text) for text in ("her DM", "her team", "the owners")]

    await two_sweeps(gateway, telegram)

    assert [card.silent for card in cards] == [True, False, False]
    assert [telegram.replies_to(card) for card in cards] == [[], [], []]


async def test_an_owner_who_has_approved_is_left_in_peace(postgres, telegram, new_gateway):
    gateway = new_gateway(telegram, database=postgres.new_database())
    add_route(gateway, {"to": ["person:ada", "person:bob"], "approvalsNeeded": 2}, name="pair")
    await gateway.start()
    held = [telegram.sim.faults.hold_next("sendMessage") for _ in range(2)]
    row = await gateway.approval(route="pair", remindEveryMs=OFTEN, maxReminders=2)
    await gateway.approve(row, by="ada")
    for post in held:
        post.release()
    cards = {name: await telegram.card("Deploy v2?", telegram.dm(name)) for name in ("ada", "bob")}

    await reminded(telegram, cards["bob"], 2)

    assert telegram.replies_to(cards["ada"]) == []


async def test_bad_reminder_settings_are_refused(gateway):
    agent = await gateway.register("coder")
    for by, param, fields in (
        ("ci", "remindEveryMs", {"remindEveryMs": 0}),
        ("ci", "remindEveryMs", {"remindEveryMs": "20m"}),
        ("ci", "maxReminders", {"remindEveryMs": 1000, "maxReminders": 101}),
        ("ci", "maxReminders", {"maxReminders": 2}),
        (agent, "remindEveryMs", {"remindEveryMs": 1000}),
    ):
        body = {"kind": "approval", "title": "Pay?", **fields}
        reply = await gateway.call("POST", "/v1/requests", body, by=by)
        assert (reply.status_code, reply.json()["error"]["param"]) == (422, param)
