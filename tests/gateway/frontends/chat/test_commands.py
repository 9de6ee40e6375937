import json
import re

from tests.support.waiting import until


async def test_login_gives_a_link_only_in_private_and_only_to_the_listed(chat, new_gateway, visit):
    gateway = await new_gateway(chat).start()

    link = re.search(r"http://\S+", await chat.command("login", by="cleo"))[0]
    await chat.command("login", by="ada", chat=chat.team_chat)

    assert (await (await visit(gateway, None)).get(link)).buttons == ["Sign in as cleo"]
    assert "http" not in await chat.command("login", by="stranger")
    assert not any("http" in shown.text for shown in chat.messages(chat.team_chat))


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


async def test_a_long_list_is_made_to_fit_and_says_what_is_left_out(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    for number in range(20):
        await gateway.approval(f"{number} {'🚀' * 290}")

    answer = await chat.command("pending", by="bob")

    assert "20 requests are waiting" in answer
    assert answer.count("/requests/") + int(re.search(r"And (\d+) more", answer)[1]) == 20


async def test_slacks_home_tab_shows_each_person_their_own_list(slack, new_gateway):
    await (await new_gateway(slack).start()).approval()
    homes = slack.sim.workspace.homes

    for person in ("ada", "cleo"):
        slack.people[person].open_home()
    await until(lambda: len(homes) == 2, "both Home tabs")

    assert "Deploy v2?" in json.dumps(homes[slack.users["ada"]])
    assert "Nothing is waiting" in json.dumps(homes[slack.users["cleo"]])
