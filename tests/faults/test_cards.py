"""What a card shows, and cards that take several steps."""

from tests.support.faults import card_of, choices, is_pending


async def test_a_card_shows_all_that_was_asked_but_no_metadata(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.config["timezone"] = "Asia/Tokyo"
    await gateway.start()
    row = await gateway.approval(
        message="Ships the new checkout.",
        operation="deploy --token=Zq81xv77 --prod",
        producer="release-bot",
        risk="high",
        expiresInMs=3_600_000,
        consequence="The release slips.",
        metadata={"customer": "Initech"},
    )

    card = await card_of(gateway, chat, row)

    asked = ("Deploy v2?", "Ships the new checkout.", "deploy --token=[redacted] --prod")
    terms = ("8 characters", "release-bot", "dangerous", "Expires", "JST", "The release slips.")
    assert [part for part in (*asked, *terms) if part not in card.text] == []
    assert "Initech" not in card.text


async def test_a_rerouted_card_reads_as_sentences(chat, gateway):
    source = chat.address(chat.team_chat)
    actions = [{"id": "k", "label": "Keep"}, {"id": "d", "label": "Delete", "style": "danger"}]
    row = await gateway.approval(actions=actions, chat=source, addressee="cleo")
    card = await card_of(gateway, chat, row)

    await gateway.cancel(row)

    assert f"Requested for cleo in the chat {source}" in card.text
    assert "None of these buttons approves. The button marked ❌ denies." in card.text
    assert "Cancelled by the key ci" in (await chat.closed(card)).text


async def test_two_peoples_ticks_never_mix(chat, gateway):
    question = choices("Extras?", "cdn", "waf", "logs", multiSelect=True)
    row = await gateway.open({"kind": "question", "questions": [question]})
    card = await card_of(gateway, chat, row)

    await chat.press(card, "logs", by="ada")
    await chat.press(card, "Done", by="bob")
    assert await is_pending(gateway, row)
    for label, person in (("waf", "ada"), ("cdn", "ada"), ("waf", "ada"), ("waf", "bob")):
        await chat.press(card, label, by=person)
    shown = await chat.shows(card, "then press Done. Showing the answers of bob.")
    assert [label for label in shown.buttons if "☑" in label] == ["☑ waf"]
    await chat.press(card, "Done", by="ada")

    assert (await gateway.decided(row))["response"] == {"answers": [{"selected": ["cdn", "logs"]}]}


async def test_several_questions_are_asked_in_turn_on_one_card(chat, gateway):
    questions = [choices("Region?", "eu", "us"), {"question": "Name?"}, choices("Size?", "S", "XL")]
    row = await gateway.open({"kind": "question", "questions": questions})
    first = await card_of(gateway, chat, row)

    await chat.press(first, "us", by="ada")
    await chat.press(first, "us", by="ada")  # a double tap
    await chat.reply(await chat.shows(first, "Question 2 of 3"), "shop", by="ada")
    last = await chat.shows(first, "Question 3 of 3")
    await chat.press(last, "XL", by="bob")
    assert await is_pending(gateway, row)
    await chat.press(last, "XL", by="ada")

    answers = (await gateway.decided(row))["response"]["answers"]
    assert answers == [{"selected": ["us"]}, {"text": "shop"}, {"selected": ["XL"]}]
    assert "shop" in (await chat.closed(first)).quoted
    assert len(chat.messages()) == 1


async def test_a_sub_agents_card_says_who_asks_and_who_answered(chat, gateway):
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent, task="Fix the login bug. " * 100)
    route = f"/v1/agents/{child['agentId']}"
    row = await gateway.question(by=child)
    await gateway.call("POST", f"{route}/escalate", by=parent)

    card = await card_of(gateway, chat, row)
    assert "“coder” (default), delegated by “planner”" in card.text
    assert 0 < card.quoted.count("Fix the login bug.") < 20

    await gateway.call("POST", f"{route}/answer", {"answer": "eu"}, by=parent)
    assert "Answered by the agent “planner”" in (await chat.closed(card)).text


async def test_id_tells_a_person_their_id_and_the_chats(chat, gateway):
    in_private = await chat.command("start", by="stranger")
    in_group = await chat.command("id", by="cleo", chat=chat.team_chat)

    assert chat.users["stranger"] in in_private
    assert chat.users["cleo"] in in_group
    assert chat.address(chat.team_chat) in in_group


async def test_a_brain_overrides_the_wording_and_a_broken_macro_stops_no_card(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.write(
        "templates/cards/card.j2",
        "{% macro heading() %}<b>Freigabe</b>{% endmacro %}"
        "{% macro risk(level) %}{{ level.no_such_thing }}{% endmacro %}",
    )
    gateway.write("templates/notices/refusals.j2", "{% macro owner_only() %}Nein.{% endmacro %}")
    await gateway.start()

    card = await card_of(gateway, chat, await gateway.approval())
    await chat.press(card, "Approve", by="dan")

    assert card.text.startswith("<b>Freigabe</b>")
    assert "Risk: moderate" in card.text
    await chat.told("dan", "Nein.")
