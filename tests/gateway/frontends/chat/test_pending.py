"""From the list of what waits for them, a person brings up a card in their DM and decides there."""

import re

from tests.support.teams import add_finance, set_finance
from tests.support.telegram import show
from tests.support.waiting import until


class Listing:
    """The answer to `pending` in a person's DM."""

    def __init__(self, chat, person):
        self.chat, self.person = chat, person

    async def ask(self):
        await self.chat.command("pending", by=self.person)
        self._id = next(it.id for it in reversed(self._all()) if "waiting for you" in it.text)
        return self

    @property
    def now(self):
        return next(it for it in self._all() if it.id == self._id)

    async def press(self, label=None, *, data=None, until_it_shows=""):
        await self.chat.press(self.now, label, by=self.person, data=data)
        await until(lambda: until_it_shows in self.now.text, f"the list to show {until_it_shows!r}")

    async def is_told(self, words):
        def all_told():
            return (self.now.text, *self.chat.notices(self.person))

        await until(lambda: any(words in it for it in all_told()), f"a notice of {words!r}")

    def _all(self):
        if self.chat.platform == "slack":
            return self.chat.messages(self.chat.dm(self.person))
        return list(map(show, self.chat.people[self.person].dm(self.chat.account).messages))


async def cards_in_dm(chat, person, count):
    def cards():
        found = [it for it in chat.messages(chat.dm(person)) if "waiting for you" not in it.text]
        return found if len(found) == count else None

    return await until(cards, f"{count} cards in the DM of {person}")


async def copies_are(gateway, row, *states):
    async def they_are():
        copies = (await gateway.read(row))["delivery"]["copies"]
        return tuple(copy["state"] for copy in copies) == states

    await until(they_are, f"copies that are {states}")


async def test_pending_lists_only_what_that_person_can_answer(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    team = chat.address(chat.team_chat)
    own = await gateway.question("Hers", addressee="cleo", chat=team)
    await gateway.question("His", addressee="dan", chat=team)
    await gateway.approval("For owners", addressee="cleo")
    business = await gateway.question("About her", addressee="cleo", chat=team, business=True)
    await gateway.cancel(await gateway.question("Closed", addressee="cleo", chat=team))
    await gateway.question("Held", by=await gateway.register("b", by=await gateway.register("a")))
    await gateway.delivery(business, "delivered")

    cleos, bobs = await chat.command("pending", by="cleo"), await chat.command("pending", by="bob")

    assert "1 request is waiting" in cleos
    assert f"{gateway.url}/requests/{own['hitlId']}" in cleos
    assert "4 requests are waiting" in bobs
    assert all(title in bobs for title in ("Hers", "His", "For owners", "About her"))
    assert "Nothing is waiting" in await chat.command("pending", by="stranger")


async def test_pending_shows_nothing_in_a_group(telegram, new_gateway):
    await (await new_gateway(telegram).start()).approval()

    answer = await telegram.command("pending", by="ada", chat=telegram.team_chat)

    assert answer == "Others can read this chat. Send me /pending in a direct message."


async def test_an_entry_brings_up_a_live_card_with_no_route_to_the_gateway(chat, new_gateway):
    gateway = new_gateway(chat)
    del gateway.config["server"]["publicUrl"]
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2, remindEveryMs=50, maxReminders=1)
    in_group = await chat.card("Approval needed", chat.hitl_chat)
    listing = await Listing(chat, "ada").ask()
    entry = listing.now.button("1. Deploy v2?")
    assert "http" not in listing.now.text

    await listing.press(data=entry)
    await chat.repeat_last_update()
    await listing.is_told("on its way")
    (first,) = await cards_in_dm(chat, "ada", 1)
    await copies_are(gateway, row, "posted", "posted")
    await listing.press(data=entry)
    _, second = await cards_in_dm(chat, "ada", 2)
    assert "sent again" in (await chat.closed(first)).text
    await chat.press(second, "Approve", by="ada")

    await chat.shows(in_group, "1 of 2 so far: ada")
    await listing.press("Refresh", until_it_shows="Nothing is waiting")
    await chat.press(in_group, "Approve", by="bob")
    assert "Approved by ada and bob" in (await chat.closed(second)).text
    await listing.press(data=entry)
    await listing.is_told("already closed")
    assert len((await gateway.read(row))["delivery"]["copies"]) == 3
    stored = await gateway.ctx.read(lambda tables: tables.requests.get(row["hitlId"]))
    assert len(stored.reminders.by_copy) == 1  # the group's


async def test_pages_fit_and_skip_nothing_while_requests_are_decided(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.config["bots"][0]["role"] = "helper"  # so that it posts no card by itself
    gateway.write("role-helper.md", "---\n---\n")
    await gateway.start()
    rows = [await gateway.approval(f"#{number} {'🚀' * 290}") for number in range(25)]
    listing = await Listing(chat, "bob").ask()

    def numbers():
        return [int(it) for it in re.findall(r"#(\d+)", listing.now.quoted)]

    assert "25 requests are waiting" in listing.now.text and "And 15 more." in listing.now.text
    assert numbers() == list(range(10))
    await listing.press("#3")
    (card,) = await cards_in_dm(chat, "bob", 1)
    await chat.press(card, "Approve", by="bob")
    assert "Approved by bob" in (await chat.closed(card)).text

    await listing.press("Newer", until_it_shows="15 newer requests")
    assert numbers() == list(range(10, 20))
    await listing.press("Newer", until_it_shows="#20")
    assert numbers() == list(range(20, 25))
    assert not any("Newer" in label for label in listing.now.buttons)
    await listing.press("Older", until_it_shows="15 newer")
    assert numbers() == list(range(10, 20))
    for row in rows[10:]:
        await gateway.cancel(row)
    await listing.press("Refresh", until_it_shows="9 requests are waiting")


async def test_made_up_buttons_bring_up_nothing_and_show_no_list_to_a_group(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    team = telegram.address(telegram.team_chat)
    for_owners = await gateway.approval()
    about_her = await gateway.question("About her", addressee="cleo", chat=team, business=True)
    child = await gateway.register("b", by=await gateway.register("a", addressee="cleo"))
    held = await gateway.question("Held", by=child)
    in_group = await telegram.card("Deploy v2?")
    listing = await Listing(telegram, "cleo").ask()

    for row in (for_owners, about_her, held, {"hitlId": "hitl_none"}):
        await listing.press(data=f"open:0:{row['hitlId']}")
    await telegram.press(in_group, data="refresh:0", by="ada")

    refused, *not_hers = telegram.notices("cleo")[:4]
    assert "Only an owner" in refused
    assert not_hers == ["That request does not wait for you."] * 3
    for row in (for_owners, about_her, held):
        assert telegram.users["cleo"] not in str((await gateway.read(row))["delivery"])
    assert telegram.now(in_group) == in_group


async def test_a_copy_stays_out_of_groups_and_goes_when_its_reader_leaves_the_team(
    telegram, new_gateway, postgres
):
    gateway = new_gateway(telegram, database=postgres.new_database())
    add_finance(gateway, "bob", "cleo", "dan")
    gateway.config["rules"][0]["chat"] = telegram.address(telegram.team_chat)
    await gateway.start()
    row = await gateway.approval()
    await gateway.delivery(row, "delivered")
    cleos, dans = [await Listing(telegram, person).ask() for person in ("cleo", "dan")]
    await cleos.press("Deploy")
    (card,) = await cards_in_dm(telegram, "cleo", 1)

    telegram.remove_bot(telegram.dm("dan"))
    await dans.press("Deploy")
    await copies_are(gateway, row, "posted", "posted", "refused")
    set_finance(gateway, "bob", "dan")
    await gateway.reload()

    assert "no longer among those" in (await telegram.closed(card)).text
    assert telegram.messages(telegram.hitl_chat) == []


async def test_slacks_home_tab_and_slash_command_bring_up_cards_too(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    deploy, region = await gateway.approval(), await gateway.question(options=["eu", "us"])
    ada, bob, cleo = (slack.people[name] for name in ("ada", "bob", "cleo"))

    for person in (ada, cleo):
        person.open_home()
    await until(lambda: ada.home and cleo.home, "both Home tabs")
    assert "Nothing is waiting" in cleo.home.text
    assert await ada.press_on_home(ada.home.buttons["1. Deploy v2?"])
    await until(lambda: "on its way" in ada.home.text, "the Home tab to say so")
    (card,) = await cards_in_dm(slack, "ada", 1)
    await slack.press(card, "Approve", by="ada")
    assert (await gateway.decided(deploy))["respondedBy"] == "ada"

    await slack.command("pending", by="bob", chat=slack.chat_without_bot())
    (listing,) = bob.ephemerals
    assert await bob.press_on_ephemeral(listing, listing.appearance.buttons["1. Which region?"])
    await slack.told("bob", "on its way")
    (card,) = await cards_in_dm(slack, "bob", 1)
    await slack.reply(card, "asia", by="bob")
    assert (await gateway.decided(region))["outcome"]["quote"] == "asia"

    (listing,) = bob.ephemerals
    slack.sim.response_urls.is_expired = True
    assert await bob.press_on_ephemeral(listing, listing.appearance.buttons["↻ Refresh"])
    await slack.card("Nothing is waiting", slack.dm("bob"))
