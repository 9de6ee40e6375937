"""While someone is away: who gets their cards, and how an approval by their backup counts."""

import pytest

from tests.support.away import come_back, go_away
from tests.support.routes import add_route, reaches_tier, rule_of
from tests.support.waiting import until


@pytest.fixture
def gateway(telegram, new_gateway):
    """cleo and bob are finance, and dan is cleo's backup. A request's title chooses its rule."""
    gateway = new_gateway(telegram)
    _, bob, cleo, _ = gateway.config["people"]
    bob.update(groups=["finance"], owner=False)
    cleo.update(groups=["finance"], backup="dan")
    add_route(gateway, {"to": ["group:finance"], "approvalsNeeded": 2}, "owners", name="tiers")
    team = telegram.address(telegram.team_chat)
    gateway.config["rules"] = [
        {"name": "two", "when": "'two' in tags", "to": ["group:finance"], "approvalsNeeded": 2},
        {"name": "one", "when": "'one' in tags", "to": ["person:cleo"], "chat": team},
        {"name": "tiers", "when": "'tiers' in tags", "route": "tiers"},
    ]
    return gateway


def cards_of(chat, person, title):
    return [card for card in chat.messages(chat.dm(person)) if title in card.text]


async def test_a_backup_gets_the_card_and_is_named_with_the_one_who_is_away(
    telegram, gateway, visit
):
    await gateway.start()
    await go_away(gateway, "cleo")
    row = await gateway.approval("Refund 900?", tags=["two"])
    card = await telegram.card("Refund 900?", telegram.dm("dan"))
    assert "You stand in for cleo, who is away." in card.text

    await telegram.press(card, "Approve", by="dan")

    await telegram.shows(card, "1 of 2 so far: dan, for cleo.")
    assert (await gateway.approve(row, by="bob")).is_success
    await telegram.shows(card, "Approved by dan, for cleo; bob")
    assert "Voted by dan, for cleo" in (await (await visit(gateway, "dan")).open(row)).text
    assert cards_of(telegram, "cleo", "Refund 900?") == []

    # The rule's chat may be one that a backup is not in.
    row = await gateway.approval("Refund 90?", tags=["one"])
    card = await telegram.card("Refund 90?", telegram.dm("dan"))
    await telegram.press(card, "Approve", by="dan")

    await telegram.shows(card, "Approved by dan, for cleo")
    (answered,) = [it for it in (await gateway.read(row))["timeline"] if it["type"] == "answered"]
    assert (answered["by"], answered["detail"]["standsInFor"]) == ("dan", ["cleo"])
    page = await (await visit(gateway, "ada")).open(row)
    assert page.text.count("Approved by dan, for cleo") == 2  # the outcome, and the timeline

    row = await gateway.approval("Refund 700?", tags=["two"])
    card = await telegram.card("Refund 700?", telegram.dm("dan"))
    await come_back(gateway, "cleo")

    await telegram.card("Refund 700?", telegram.dm("cleo"))
    await telegram.closed(card)
    assert (await gateway.call("GET", f"/v1/requests/{row['hitlId']}", by="dan")).status_code == 404


async def test_the_two_count_as_one_whoever_is_first(gateway, visit):
    await gateway.start()
    own_first, backup_first = [await gateway.approval(tags=["two"]) for _ in range(2)]
    assert (await gateway.approve(own_first, by="cleo")).is_success
    assert (await gateway.approve(backup_first, by="dan")).status_code == 403

    await go_away(gateway, "cleo")

    refused = await gateway.approve(own_first, by="dan")
    assert rule_of(refused) == "backup"
    assert "count as one" in refused.json()["error"]["message"]
    page = await (await visit(gateway, "dan")).open(own_first)
    assert page.text.count("count as one") == 2  # where Approve would be, and on the timeline
    assert (await gateway.approve(backup_first, by="dan")).is_success
    assert rule_of(await gateway.approve(backup_first, by="cleo")) == "backup"

    await come_back(gateway, "cleo")

    assert rule_of(await gateway.approve(backup_first, by="cleo")) == "backup"
    for row in (own_first, backup_first):
        assert (await gateway.read(row))["requestStatus"] == "pending"
        assert (await gateway.approve(row, by="bob")).json()["requestStatus"] == "answered"


async def test_colleagues_who_back_each_other_up_count_as_one_while_either_is_away(gateway):
    _, bob, cleo, _ = gateway.config["people"]
    bob["backup"], cleo["backup"] = "cleo", "bob"
    await gateway.start()
    own_first, backup_first = [await gateway.approval(tags=["two"]) for _ in range(2)]
    moving = await gateway.approval(tags=["tiers"])
    for row in (own_first, moving):
        assert (await gateway.approve(row, by="cleo")).is_success

    await go_away(gateway, "cleo")

    await reaches_tier(gateway, moving, 1)
    assert rule_of(await gateway.approve(own_first, by="bob")) == "backup"
    assert (await gateway.approve(backup_first, by="bob")).is_success
    assert rule_of(await gateway.approve(backup_first, by="cleo")) == "backup"
    path = f"/v1/requests/{own_first['hitlId']}/reassign"
    refused = await gateway.call("POST", path, {"to": "bob"}, by="ada")
    assert "one with someone who has approved: bob." in refused.json()["error"]["message"]

    await go_away(gateway, "bob")

    assert rule_of(await gateway.approve(own_first, by="bob")) == "backup"

    for person in ("bob", "cleo"):
        await come_back(gateway, person)

    assert (await gateway.approve(own_first, by="bob")).json()["approved"]
    assert (await gateway.approve(backup_first, by="cleo")).json()["approved"]


async def test_a_tier_with_too_few_people_present_moves_up_at_once(gateway):
    await gateway.start()
    await go_away(gateway, "cleo")
    waiting = await gateway.approval(tags=["tiers"])
    assert waiting["tier"] == 0

    await go_away(gateway, "dan")

    assert (await gateway.approval(tags=["tiers"]))["tier"] == 1
    await reaches_tier(gateway, waiting, 1)


async def test_once_the_rules_are_removed_only_owners_approve_what_waits(gateway):
    gateway.config["people"][0]["backup"] = "dan"
    await gateway.start()
    await go_away(gateway, "ada")
    waiting, handed_over = [await gateway.approval(tags=["one"]) for _ in range(2)]
    path = f"/v1/requests/{handed_over['hitlId']}/reassign"
    assert (await gateway.call("POST", path, {"to": "dan"}, by="ada")).is_success

    rules = gateway.config.pop("rules")
    await gateway.reload()

    for row in (waiting, handed_over):
        assert rule_of(await gateway.approve(row, by="dan")) == "owner_only"
        read = await gateway.call("GET", f"/v1/requests/{row['hitlId']}", by="dan")
        assert read.status_code == 404
    assert (await gateway.approve(waiting, by="ada")).json()["approved"]

    gateway.config["rules"] = rules
    await gateway.reload()

    assert (await gateway.approve(handed_over, by="dan")).json()["approved"]


async def test_cards_and_reminders_skip_an_owner_who_is_away(telegram, new_gateway):
    gateway = new_gateway(telegram)
    del gateway.config["bots"][0]["hitlChat"]  # so cards go to the first owner's DM
    add_route(gateway, {"to": ["person:ada", "person:bob"]}, name="both")
    await gateway.start()
    await gateway.approval("Earlier?", route="both", remindEveryMs=50, maxReminders=100)
    adas, bobs = [await telegram.card("Approval needed", telegram.dm(it)) for it in ("ada", "bob")]

    async def remind_bob(times):
        goal = len(telegram.replies_to(bobs)) + times
        await until(lambda: len(telegram.replies_to(bobs)) >= goal, "bob to be reminded")

    await gateway.delivery(await gateway.approval("Waiting?"), "delivered")
    await go_away(gateway, "ada")
    await gateway.approval("Later?")

    for title in ("Waiting?", "Later?"):
        assert "ada is away." in (await telegram.card(title, telegram.dm("bob"))).text
    await remind_bob(1)  # by now, one that was on its way to ada has arrived
    so_far = len(telegram.replies_to(adas))
    await remind_bob(2)
    assert len(telegram.replies_to(adas)) == so_far
    assert cards_of(telegram, "ada", "Later?") == []

    await come_back(gateway, "ada")

    await until(lambda: len(telegram.replies_to(adas)) > so_far, "ada to be reminded")
    await telegram.card("Later?", telegram.dm("ada"))
