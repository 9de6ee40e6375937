"""A secret that a person gave is scrubbed from all that its key and that key's agents send."""

from datetime import timedelta
from urllib.parse import quote, quote_plus

import pytest

from gateway.features.secrets.scrubbing import MOST_FORGOTTEN
from gateway.features.secrets.sql import Secrets
from gateway.model import clock
from tests.support.faults import card_of
from tests.support.forms import ask_form, schema_with
from tests.support.outcomes import gist
from tests.support.responses import FrontEnd, add_helper, answering
from tests.support.responses import card_of as request_of
from tests.support.secrets import SECRET, fetch

PASSWORD = schema_with(password={"type": "string", "writeOnly": True})


async def given(gateway, value=SECRET, by="ci"):
    row = await ask_form(gateway, PASSWORD, by=by)
    answered = await gateway.answer(row, {"data": {"password": value}})
    return answered.json()["response"]["data"]["password"]["secretRef"]


async def expire(gateway):
    next_week = clock.now() + timedelta(days=7)
    await gateway.ctx.write(lambda txn: Secrets(txn.db).forget_expired(next_week))


async def shown(gateway, operation, by="ci"):
    return (await gateway.approval(operation=operation, by=by))["payload"]["operation"]


def on_disk(gateway):
    return b"".join(path.read_bytes() for path in (gateway.folder / "data").glob("sayso.db*"))


async def test_a_command_that_holds_it_is_scrubbed_and_can_still_be_claimed(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    secret = (await fetch(gateway, await given(gateway))).json()["value"]
    row = await gateway.approval(operation=f"./connect {secret} shop")

    card = await card_of(gateway, chat, row)
    await chat.press(card, "Approve", by="ada")

    assert "./connect [redacted] shop" in card.text
    assert f"hidden: {len(secret)} characters" in card.text
    assert (await gateway.claim(row, "./connect [redacted] shop")).status_code == 409
    assert (await gateway.claim(row, f"./connect {secret} shop")).status_code == 200
    assert SECRET.encode() not in on_disk(gateway)


@pytest.mark.parametrize("has_expired", [False, True], ids=["held", "expired"])
async def test_nothing_that_the_key_or_its_agents_send_stores_it(new_gateway, has_expired):
    gateway = await add_helper(new_gateway()).start()
    parent = await gateway.register("lead")
    child = await gateway.register("coder", by=parent)
    await given(gateway)
    if has_expired:
        await expire(gateway)
    said = f"It is {SECRET}."

    late = await gateway.register(said, task=said)
    for by in ("ci", parent, child, late):
        call = {"name": "connect", "arguments": {"with": [SECRET], SECRET: 1}}
        row = await gateway.approval(said, by=by, message=said, call=call)
        assert row["payload"]["title"] == "It is [redacted]."
        assert (await gateway.cancel(row, by=by, reason=said)).status_code == 200
    done = await gateway.approved(metadata={"a": said}, tags=[SECRET])
    await gateway.claim(done)
    assert (await gateway.report(done, ok=False, summary=said)).status_code == 200
    question = await gateway.question(by=child)
    answer = {"answers": [{"text": said}], "note": said}
    assert (await gateway.answer(question, answer, by=parent)).status_code == 200
    app = FrontEnd(gateway)
    async with app.client:
        assert (await app.say(said)).output_text == "Heard: It is [redacted]."

    assert b"It is [redacted]." in on_disk(gateway)
    assert SECRET.encode() not in on_disk(gateway)


async def test_where_it_cannot_be_replaced_it_is_refused(gateway):
    await given(gateway)
    approval = {"kind": "approval", "title": "Go?"}
    form = {"kind": "input", "title": "Go?"}
    text = {"type": "string"}
    calls = [
        ("/v1/requests", {**approval, "runId": f"run-{SECRET}"}, {}),
        ("/v1/requests", {**approval, "metadata": {SECRET: 1}}, {}),
        ("/v1/requests", {**form, "responseSchema": schema_with(**{SECRET: text})}, {}),
        ("/v1/requests", approval, {"Idempotency-Key": f"connect {SECRET}"}),
        ("/v1/agents", {"name": "coder", "sessionId": SECRET}, {}),
        (f"/v1/runs/{SECRET}/end", {}, {}),
    ]

    for path, body, headers in calls:
        refused = await gateway.call("POST", path, body, headers=headers)

        assert gist(refused).startswith("422 invalid_input"), (path, body)
        assert "holds a secret" in refused.text
        assert SECRET not in refused.text
    assert SECRET.encode() not in on_disk(gateway)


async def test_it_is_found_in_each_usual_spelling(gateway):
    secret = 'it\'s a/b+c "$d" größe'
    await given(gateway, secret)
    by_javascript = "it's%20a%2Fb%2Bc%20%22%24d%22%20gr%C3%B6%C3%9Fe"
    in_double_quotes = r"it's a/b+c \"\$d\" größe"

    for spelling in (quote(secret), quote_plus(secret), by_javascript, in_double_quotes):
        assert await shown(gateway, f"go {spelling} on") == "go [redacted] on"
    assert await shown(gateway, f"Login({secret!r})") == "Login('[redacted]')"


async def test_it_is_found_as_a_url_or_a_shell_would_write_it(gateway_on_each_database):
    gateway, secret = gateway_on_each_database, "it's a/b größe"
    await given(gateway, secret, by=await gateway.register("coder"))
    operation = f"go ?p={quote(secret, safe='')} 'it'\"'\"'s a/b größe' \"{secret}\""

    while_held = await shown(gateway, operation)
    await expire(gateway)

    assert while_held == "go ?p=[redacted] '[redacted]' \"[redacted]\""
    assert await shown(gateway, operation) == while_held


async def test_another_key_cannot_test_a_guess(gateway):
    await given(gateway)

    assert await shown(gateway, SECRET, by="other") == SECRET


async def test_a_short_one_is_scrubbed_only_from_its_fetch_until_it_expires(gateway):
    agent = await gateway.register("coder")
    ref = await given(gateway, "4815", by=agent)
    operation = "unlock -p4815 --amount 148150"

    assert await shown(gateway, operation, agent) == operation  # or the agent could guess it
    await fetch(gateway, ref)
    assert await shown(gateway, operation, agent) == "unlock -p[redacted] --amount 148150"
    row = await gateway.approval(call={"name": "unlock", "arguments": {"code": 4815}})
    assert row["payload"]["call"]["arguments"] == {"code": "[redacted]"}
    await expire(gateway)
    assert await shown(gateway, operation) == operation


async def test_only_the_latest_expired_ones_are_remembered(gateway):
    await given(gateway, "oldest-secret")
    for number in range(MOST_FORGOTTEN):
        await given(gateway, f"secret-{number:03}")
    assert await shown(gateway, "oldest-secret") == "[redacted]"

    await expire(gateway)
    await given(gateway, "newest-secret")

    assert await shown(gateway, "oldest-secret secret-001") == "oldest-secret [redacted]"


async def test_a_front_end_cannot_hide_a_command_by_passing_it_on_as_a_secret(new_gateway):
    gateway = await add_helper(new_gateway()).start()
    app = FrontEnd(gateway)
    async with app.client:
        asked = await app.say("secret")
        await app.say(**answering(asked, "; rm -rf /srv"))
    row = await gateway.read(request_of(asked))
    await fetch(gateway, row["response"]["data"]["value"]["secretRef"])

    for work in (
        {"operation": "ls ; rm -rf /srv"},
        {"call": {"name": "sh", "arguments": {"run": "ls ; rm -rf /srv"}}},
    ):
        body = {"kind": "approval", "title": "List?", **work}
        refused = await gateway.call("POST", "/v1/requests", body)

        assert gist(refused).startswith("422 invalid_input")
        assert "could be a command" in refused.text
