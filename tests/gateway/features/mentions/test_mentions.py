"""A message in a group notifies those whose answer it waits for, and nobody else."""

from tests.support.away import come_back, go_away, quiet_now
from tests.support.routes import add_route
from tests.support.teams import set_finance
from tests.support.waiting import until


def waiting_line(card):
    return next((line for line in card.text.splitlines() if line.startswith("Waiting for")), None)


async def test_a_card_and_its_reminders_mention_those_who_are_there_to_answer(chat, new_gateway):
    gateway = new_gateway(chat)
    for person in gateway.config["people"]:
        person["owner"] = True
    quiet_now(gateway, "cleo")
    await gateway.start()
    await go_away(gateway, "dan")
    title = "Deploy? @cleo <@U0DAN> <!here>"
    row = await gateway.approval(title, approvalsNeeded=3, remindEveryMs=50, maxReminders=100)
    card = await chat.card("Approval needed")
    assert chat.pinged(card) == ["ada", "bob"]
    assert waiting_line(card).endswith(", cleo")

    await come_back(gateway, "dan")
    await chat.press(card, "Approve", by="ada")

    edited = await chat.shows(card, "1 of 3 so far")
    assert chat.pinged(edited) == ["bob"]
    assert waiting_line(edited).endswith(", cleo, dan")
    await until(lambda: ["bob", "dan"] in map(chat.pinged, chat.replies_to(card)), "a reminder")
    await gateway.cancel(row)
    closed = await chat.closed(card)
    assert (closed.pings, waiting_line(closed)) == ((), None)


async def test_only_those_whom_it_is_for_are_mentioned_and_only_in_a_group(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    team, stranger = telegram.address(telegram.team_chat), f"telegram:{telegram.users['stranger']}"

    await gateway.question("Hers?", addressee="cleo", chat=team)
    await gateway.question("A guest's?", addressee=stranger, chat=team)
    await gateway.approval("Not hers to give?", addressee="cleo")
    await gateway.approval("His and another's?", addressee="bob", chat=team, approvalsNeeded=2)
    await gateway.approval("Not his?", notBy=["bob"])
    await gateway.question("In her DM?", addressee="cleo")
    del telegram.account.dms[int(telegram.users["dan"])]
    await gateway.question("Private?", addressee="dan")

    for words, people in {
        "Hers?": ["cleo"],
        "A guest's?": ["stranger"],
        "Not hers to give?": ["ada", "bob"],
        "His and another's?": ["ada", "bob"],
        "Not his?": ["ada"],
        "In her DM?": [],
        "Something waits for “dan”": ["dan"],
    }.items():
        assert telegram.pinged(await telegram.card(words)) == people, words
    assert waiting_line(await telegram.card("In her DM?")) is None


async def test_more_than_five_are_named_as_their_group_and_the_names_follow_the_team(
    slack, new_gateway
):
    gateway = new_gateway(slack)
    clerks = [{"name": f"clerk{number}", "slack": f"U0CLERK{number}"} for number in range(6)]
    names = [clerk["name"] for clerk in clerks]
    gateway.config["people"] += clerks
    set_finance(gateway, *names)
    add_route(gateway, {"to": ["group:finance"], "chat": "sl:C0TEAM"}, name="finance")
    await gateway.start()
    await gateway.question("Six?", route="finance")
    await gateway.approval("For owners?")
    six, for_owners = await slack.card("Six?"), await slack.card("For owners?")
    assert (six.pings, waiting_line(six)) == ((), "Waiting for the group finance")

    quiet_now(gateway, *names[1:])
    await gateway.reload()
    await gateway.question("One awake?", route="finance")
    line = waiting_line(await slack.card("One awake?"))
    assert line == "Waiting for @U0CLERK0, the group finance"

    for person in gateway.config["people"]:
        person.pop("quietHours", None)
        person["owner"] = person["name"] in ("ada", "cleo")
    set_finance(gateway, *names[1:])
    await gateway.reload()
    await gateway.question("Five?", route="finance")

    assert len((await slack.card("Five?")).pings) == 5
    assert (await slack.shows(six, f"Waiting for {', '.join(names[1:])}")).pings == ()
    assert slack.pinged(await slack.shows(for_owners, ", cleo")) == ["ada"]
