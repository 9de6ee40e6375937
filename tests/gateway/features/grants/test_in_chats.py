"""An agent lacks a capability, an owner allows part of what it asks, and the grant runs out."""

from tests.support import grants
from tests.support.grants import THREE, allowed, change, check, ok, read_grant, with_policy


async def restart(gateway):
    await gateway.stop()
    await gateway.start()


async def test_a_grant_is_asked_for_narrowed_spent_extended_and_revoked(chat, new_gateway):
    gateway = await with_policy(new_gateway(chat)).start()
    agent = await gateway.register("Mailer", role="mailer")
    row = await ok(grants.ask(gateway, THREE, agent, maxCalls=2), 201)
    misses = [await ok(check(gateway, name, agent, ask=True)) for name in THREE * 2]
    assert misses == [{"allowed": False, "code": "missing_grant", "hitlId": row["hitlId"]}] * 6
    await gateway.delivery(row, "delivered")
    (card,) = chat.messages()
    assert f"For {grants.subject_of(agent)} for 12 hours, and at most 2 calls" in card.text
    assert "email:send (dangerous) Send mail as us." in card.text
    assert "Risk: restricted" in card.text

    await chat.press(card, "files:delete", by="cleo")
    await chat.told("cleo", "Only an owner")
    await chat.press(card, "files:delete", by="ada")
    await chat.shows(card, "2 of 3, for 12 hours")
    await restart(gateway)
    await chat.press(card, "○ 1 day", by="ada")
    await chat.press(await chat.shows(card, "2 of 3, for 1 day"), "Approve 2 of 3", by="ada")

    closed = await chat.closed(card)
    assert "Approved 2 of 3 by ada" in closed.text
    assert "Granted for 1 day: email:send, crm:write" in closed.text
    outcome = (await gateway.decided(row))["outcome"]
    assert (outcome["verdict"], outcome["approved"]) == ("approved_part", {"n": 2, "of": 3})
    assert grants.hours_of(await read_grant(gateway, outcome)) == 24

    assert not await allowed(gateway, "files:delete", agent)
    assert await allowed(gateway, "email:send", agent)
    await restart(gateway)
    assert [await allowed(gateway, "crm:write", agent) for _ in range(2)] == [True, False]
    assert (await read_grant(gateway, outcome))["status"] == "spent"

    extended = await ok(change(gateway, "extend", outcome, lifeHours=24, maxCalls=5))
    assert (extended["status"], grants.hours_of(extended)) == ("live", 48)
    assert await allowed(gateway, "email:send", agent)
    await ok(change(gateway, "revoke", outcome, by="bob"))
    assert not await allowed(gateway, "email:send", agent)
    history = (await read_grant(gateway, outcome))["history"]
    assert [(step["what"], step["by"]) for step in history] == [
        ("given", "ada"),
        ("extended", "ada"),
        ("revoked", "bob"),
    ]


async def test_approve_grants_what_the_card_showed_and_never_more_than_was_ticked(
    chat, new_gateway
):
    gateway = await with_policy(new_gateway(chat)).start()
    row = await ok(grants.ask(gateway, THREE), 201)
    untouched = await chat.card("For the newsletter")
    await chat.press(untouched, "email:send", by="ada")

    await chat.press(untouched, "Approve", by="ada")
    await chat.told("ada", "nothing was granted")
    await chat.press(untouched, data=untouched.button("Approve").replace("ok.0", "ok.f"), by="bob")
    await chat.told("bob", "does not belong")
    await chat.press(await chat.shows(untouched, "choice of ada"), "Approve", by="bob")

    decided = await gateway.decided(row)
    assert decided["respondedBy"] == "bob"
    assert (await read_grant(gateway, decided["outcome"]))["capabilities"] == THREE[1:]


async def test_allow_for_30_minutes_stops_the_same_question_coming_back(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    same = {"operation": "make deploy", "remember": {"key": "deploy", "forMs": 30 * 60_000}}
    first = await gateway.approval("Deploy?", **same)
    card = await chat.card("Deploy?")

    await chat.press(card, "Allow for 30 minutes", by="ada")
    outcome = (await gateway.decided(first))["outcome"]
    assert "Allow for 30 minutes" in (await chat.closed(card)).text
    await restart(gateway)
    second = await gateway.approval("Deploy?", **same)

    assert (second["outcome"]["verdict"], second["respondedBy"]) == ("approved", "ada")
    assert second["outcome"]["grantId"] == outcome["grantId"]
    assert grants.hours_of(await read_grant(gateway, outcome)) == 0.5

    await ok(change(gateway, "revoke", outcome))
    await gateway.delivery(await gateway.approval("Deploy?", **same), "delivered")
    assert len(chat.messages()) == 2  # the first and the third


async def test_the_largest_grant_request_is_sent_whole_and_can_be_narrowed(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    names = [f"tool{number:02}:".ljust(100, "x") for number in range(32)]
    row = await ok(grants.ask(gateway, names, reason="Why. " * 2000, lifeHours=5), 201)
    card = await chat.card("Too long for a card")
    assert names[-1] in "".join(chat.files())

    await chat.press(card, "32. ", by="ada")
    await chat.press(await chat.shows(card, "31 of 32"), "Approve", by="ada")

    assert (await gateway.decided(row))["outcome"]["granted"]["capabilities"] == names[:-1]
    assert "Approved 31 of 32" in (await chat.closed(card)).text
