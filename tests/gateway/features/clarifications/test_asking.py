from tests.support.clarifications import ALL_SOURCES, SOURCES, ask_sources, is_asked, turn_off
from tests.support.forms import ask_form
from tests.support.hooks import add_hook, written
from tests.support.routes import rule_of

BEST = {"actionId": "best_judgment"}
STOP = {"actionId": "stop_asking"}


async def refused_param(gateway, body, by="ci", path="/v1/requests"):
    response = await gateway.call("POST", path, body, by=by)
    assert response.status_code == 422, response.text
    return response.json()["error"]["param"]


async def test_the_gateway_owns_the_wording(gateway):
    mistakes = [
        ("intent", {"intent": "mood"}),
        ("intent", {"kind": "approval", "title": "Go?"}),
        ("title", {"title": "Mine"}),
        ("message", {"message": "Mine"}),
        ("operation", {"operation": "ls"}),
        ("responseSchema", {"responseSchema": {}}),
        ("questions", {"questions": [{"question": "Mine?"}]}),
        ("defaultResponse", {"onTimeout": "default", "defaultResponse": BEST}),
        ("supersedes", {"supersedes": (await ask_form(gateway))["hitlId"]}),
        ("available", {"available": [SOURCES[0], SOURCES[0]]}),
        ("available", {"intent": "timeframe", "available": SOURCES}),
    ]
    for param, fields in mistakes:
        assert await refused_param(gateway, {"intent": "source_choice", **fields}) == param
    revision = {
        "kind": "approval",
        "title": "Go?",
        "supersedes": (await ask_sources(gateway))["hitlId"],
    }
    assert await refused_param(gateway, revision) == "supersedes"


async def test_a_model_is_offered_the_sources_of_its_record_and_cannot_set_them(gateway):
    parent = await gateway.register("lead", available=SOURCES)
    child = await gateway.register("reader", by=parent)
    own = {"available": SOURCES[:2]}

    row = await gateway.open({"intent": "source_choice"}, by=child)

    assert row["payload"]["fallback"] == ALL_SOURCES
    assert await refused_param(gateway, {"intent": "source_choice", **own}, child) == "available"
    assert await refused_param(gateway, {"name": "x", **own}, child, "/v1/agents") == "available"
    narrowed = await ask_sources(gateway, SOURCES[:2], agentId=child["agentId"])
    assert narrowed["payload"]["fallback"] == {"sources": ["wiki", "crm"]}


async def test_an_answer_is_one_or_more_of_what_is_available(gateway):
    row = await ask_sources(gateway)
    chosen = {"sources": ["crm"], "details": "Only this year"}

    for data in ({}, {"sources": []}, {"sources": ["web"]}, {"sources": ["crm", "crm"]}):
        assert (await gateway.answer(row, {"data": data})).status_code == 422
    assert (await gateway.answer(row, {**BEST, "data": chosen})).status_code == 422
    assert (await gateway.answer(row, {"data": chosen})).json()["response"] == {"data": chosen}


async def test_one_source_asks_nobody(gateway):
    row = await ask_sources(gateway, SOURCES[:1])

    assert row["requestStatus"] == "answered"
    assert row["response"] == {**BEST, "data": {"sources": ["wiki"]}}


async def test_without_a_fallback_it_must_be_answered_whatever_the_setting(gateway):
    await turn_off(gateway, "cleo")

    for intent in ("timeframe", "subject", "requirements"):
        row = await gateway.open({"intent": intent, "addressee": "cleo"})

        for action in (BEST, STOP):
            assert (await gateway.answer(row, action, "cleo")).status_code == 422
        assert (await gateway.answer(row, {"data": {intent: "Q3"}}, "cleo")).status_code == 200
    assert (await gateway.answer(await ask_form(gateway), STOP)).status_code == 422
    assert await is_asked(gateway, "ada")


async def test_with_the_setting_off_it_is_never_pending_and_closes_once(new_gateway, database):
    gateway = new_gateway(database=database)
    for event in ("requested", "responded"):
        body = "{{eventName}} {{title}}"
        add_hook(gateway, event, body, event=f"hitl:{event}", sh='echo "$(cat)" >> fired')
    await gateway.start()
    await turn_off(gateway, "cleo")
    body = {"intent": "source_choice", "available": SOURCES, "addressee": "cleo"}
    once = {"Idempotency-Key": "one"}

    first = await gateway.call("POST", "/v1/requests", body, headers=once)
    again = await gateway.call("POST", "/v1/requests", body, headers=once)
    await gateway.approve(await gateway.approval("Marker"))

    row = first.json()
    assert (first.status_code, again.status_code, again.json()) == (201, 200, row)
    assert (row["requestStatus"], row["respondedBy"]) == ("answered", None)
    assert row["response"] == {**BEST, "data": ALL_SOURCES}
    assert [step["type"] for step in (await gateway.read(row))["timeline"]] == [
        "waived",
        "answered",
    ]
    assert sorted(await written(gateway, "fired", 3)) == [
        "hitl:requested Marker",
        "hitl:responded Marker",
        "hitl:responded Which sources should I use?",
    ]


async def test_whose_setting_counts(gateway):
    async def is_put_to_someone(**fields):
        return (await ask_sources(gateway, **fields))["requestStatus"] == "pending"

    for person in ("ada", "cleo"):
        await turn_off(gateway, person)

    assert await is_put_to_someone(addressee="dan")
    assert await is_put_to_someone(addressee="cleo", risk="dangerous")
    assert not await is_put_to_someone(addressee="dan", business=True)  # it would go to ada
    assert await is_put_to_someone()  # bob, an owner too, still wants to be asked
    await turn_off(gateway, "bob")
    assert not await is_put_to_someone()


async def test_stop_asking_changes_the_setting_of_whoever_may_answer_and_did(gateway):
    parent = await gateway.register("lead", available=SOURCES, addressee="cleo")
    child = await gateway.register("reader", by=parent)
    row = await gateway.open({"intent": "source_choice"}, by=child)

    assert rule_of(await gateway.answer(row, STOP, "dan")) == "addressee"
    assert (await gateway.answer(row, STOP, parent)).status_code == 422
    assert (await gateway.answer(row, STOP, "ada")).json()["response"]["data"] == ALL_SOURCES
    assert (await gateway.answer(row, STOP, "cleo")).status_code == 409

    assert [await is_asked(gateway, name) for name in ("ada", "cleo", "dan")] == [False, True, True]


async def test_the_inbox_offers_both_ways_out_only_with_a_fallback(gateway, visit):
    optional = await ask_sources(gateway, addressee="cleo")
    required = await gateway.open({"intent": "subject", "addressee": "cleo"})
    cleo = await visit(gateway, "cleo")
    ways_out = {"Use best judgment", "Stop asking me"}

    assert ways_out.isdisjoint((await cleo.open(required)).buttons)
    assert ways_out.issubset((await cleo.open(optional)).buttons)
    page = await cleo.act(optional, "answer", fallback="stop_asking")

    assert "To turn them back on" in page.text
    assert "Team wiki, Customer records, Shared mailbox" in page.text
    assert not await is_asked(gateway, "cleo")
