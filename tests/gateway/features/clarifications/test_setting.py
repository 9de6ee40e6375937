from tests.support.clarifications import ask_sources, is_asked

DEFAULT = "CHAT_OPTIONAL_CLARIFICATION_REQUESTS_DEFAULT"


async def put(gateway, value, by):
    return await gateway.call("PUT", "/v1/me/settings", {"askClarifyingQuestions": value}, by=by)


async def test_each_person_has_their_own_and_it_outlives_a_restart(gateway_on_each_database):
    gateway = gateway_on_each_database
    await put(gateway, True, by="cleo")

    assert (await put(gateway, False, by="cleo")).json()["askClarifyingQuestions"] is False

    await gateway.stop()
    await gateway.start()
    assert [await is_asked(gateway, person) for person in ("cleo", "dan")] == [False, True]


async def test_only_a_person_has_it_and_it_is_true_or_false(gateway):
    assert (await put(gateway, False, by="ci")).status_code == 403
    assert (await put(gateway, "no", by="cleo")).status_code == 422
    assert await is_asked(gateway, "cleo")


async def test_the_environment_gives_the_default_and_a_choice_beats_it(new_gateway, monkeypatch):
    monkeypatch.setenv(DEFAULT, "False")
    gateway = await new_gateway().start()

    await put(gateway, True, by="cleo")

    assert [await is_asked(gateway, person) for person in ("cleo", "dan")] == [True, False]


def test_a_default_that_is_not_true_or_false_stops_start_up(folder):
    folder.write(".env", f"{DEFAULT}=sometimes\n")

    assert folder.error().key == DEFAULT


async def test_a_bot_shows_and_changes_it(chat, new_gateway):
    gateway = await new_gateway(chat).start()

    assert "are off for you" in await chat.command("clarify  OFF", by="cleo")
    assert not await is_asked(gateway, "cleo")
    assert "clarify on" in await chat.command("clarify", by="cleo")
    assert "are off for you" in await chat.command("clarify maybe", by="cleo")
    assert "are on for you" in await chat.command("clarify on", by="cleo")
    assert await is_asked(gateway, "cleo")


async def test_a_choice_follows_someone_who_is_listed_later(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    await telegram.command("clarify off", by="stranger")
    await gateway.stop()
    gateway.config["people"].append({"name": "eve", "telegram": telegram.users["stranger"]})
    gateway.add_key("eve", person="eve")
    await gateway.start()

    assert not await is_asked(gateway, "eve")
    await put(gateway, True, by="eve")
    assert await is_asked(gateway, "eve")


async def test_the_inbox_shows_and_changes_it(gateway, visit):
    cleo = await visit(gateway, "cleo")
    assert "checked" in (await cleo.get("/settings")).one("input", name="clarify").attributes

    saved = await cleo.post("/settings")

    assert "checked" not in saved.one("input", name="clarify").attributes
    assert not await is_asked(gateway, "cleo")
    await cleo.post("/settings", clarify="on")
    assert await is_asked(gateway, "cleo")


async def test_whoever_stops_them_outside_a_chat_is_given_no_command(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await ask_sources(gateway)
    card = await telegram.card("Input needed")

    await gateway.answer(row, {"actionId": "stop_asking"})

    assert "To turn them back on, use Settings in the inbox." in (await telegram.closed(card)).text
