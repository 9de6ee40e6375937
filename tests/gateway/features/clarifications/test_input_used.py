import json

from tests.support.clarifications import ask_sources
from tests.support.faults import card_of
from tests.support.routes import add_route

CHOSEN = {"data": {"sources": ["crm"], "details": "my divorce"}, "note": "keep it quiet"}
SUMMARY = "Sources: Customer records\nDetails: my divorce"


async def test_only_the_addressee_and_owners_are_shown_it(new_gateway):
    gateway = new_gateway()
    gateway.add_key("auditor", person="dan", capabilities=["hitl:read"])
    await gateway.start()
    row = await ask_sources(gateway, addressee="cleo")
    answered = await gateway.answer(row, CHOSEN, "cleo")

    assert answered.json()["inputUsed"] == SUMMARY
    for reader, summary in {"cleo": SUMMARY, "ada": SUMMARY, "auditor": None, "ci": None}.items():
        (listed,) = (await gateway.call("GET", "/v1/requests", by=reader)).json()["items"]
        assert listed.get("inputUsed") == summary
        assert (await gateway.read(row, reader)).get("inputUsed") == summary


async def test_it_is_on_the_card_in_their_dm_and_off_the_card_in_a_group(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    texts = []

    for where in ({}, {"chat": chat.address(chat.team_chat)}):
        row = await ask_sources(gateway, addressee="cleo", **where)
        card = await card_of(gateway, chat, row)
        await gateway.answer(row, CHOSEN, "cleo")
        texts.append((await chat.closed(card)).text)

    in_dm, in_group = texts
    assert SUMMARY in in_dm
    assert "Submitted by cleo" in in_group
    assert [it for it in ("Customer records", "divorce", "quiet") if it in in_group] == []


async def test_a_shared_export_holds_none_of_the_values(gateway):
    await gateway.answer(await ask_sources(gateway, addressee="cleo"), CHOSEN, "cleo")

    whole = await gateway.cli("export", by=None)
    shared = await gateway.cli("export", "--shared", by=None)

    assert json.loads(whole.out)["inputUsed"] == SUMMARY
    row = json.loads(shared.out)
    assert (row["respondedBy"], row["response"]) == ("cleo", {})
    assert [it for it in ("inputUsed", "divorce", "quiet") if it in shared.out] == []


async def test_a_secret_in_it_is_only_provided(new_gateway):
    gateway = new_gateway()
    schema = {"properties": {"key": {"type": "string", "writeOnly": True}}}
    gateway.write("key.intent.yaml", json.dumps({"title": "Your key?", "schema": schema}))
    await gateway.start()

    answered = await gateway.answer(await gateway.open({"intent": "key"}), {"data": {"key": "zq7"}})

    assert answered.json()["inputUsed"] == "Key: provided"
    assert "zq7" not in answered.text


async def test_the_inbox_keeps_values_and_note_from_others_who_were_asked(new_gateway, visit):
    gateway = new_gateway()
    add_route(gateway, {"to": ["addressee", "person:dan"]})
    await gateway.start()
    row = await ask_sources(gateway, addressee="cleo")
    await gateway.answer(row, CHOSEN, "cleo")

    for person, seen in (("cleo", ["divorce", "quiet"]), ("dan", [])):
        page = await (await visit(gateway, person)).open(row)
        assert "Submitted by cleo" in page.text
        assert [it for it in ("divorce", "quiet") if it in page.text] == seen
