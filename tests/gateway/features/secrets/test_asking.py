import json

from tests.support.forms import ask_form, schema_with
from tests.support.routes import add_responder, add_route, asked, escalate, rule_of
from tests.support.secrets import ACCOUNT, LOGIN, SECRET, ask_secret, fetch, give_secret

HIDDEN = {"type": "string", "writeOnly": True}
DATA = {"account": ACCOUNT, "key": SECRET}


async def test_a_secret_may_sit_behind_a_reference_or_be_optional(gateway):
    schema = schema_with(
        first={"$ref": "#/$defs/Hidden"},
        second={"anyOf": [HIDDEN, {"type": "null"}]},
        third={**HIDDEN, "default": SECRET},
    )
    row = await ask_form(gateway, {**schema, "$defs": {"Hidden": HIDDEN}})

    answered = await gateway.answer(row, {"data": {"first": SECRET, "second": None}})

    assert row["humanOnly"]
    data = answered.json()["response"]["data"]
    assert data == {"first": {"secretRef": data["first"]["secretRef"]}, "second": None}
    assert SECRET not in answered.text


async def test_a_secret_that_no_form_could_mask_is_refused(gateway):
    choices = {"type": "array", "items": {"enum": ["a"], "writeOnly": True}}
    unmaskable = [
        schema_with(login=schema_with(key=HIDDEN)),
        schema_with(keys={"type": "array", "items": HIDDEN}),
        schema_with(key=HIDDEN, other={"type": "object"}),
        schema_with(pin={"type": "integer", "writeOnly": True}),
        schema_with(key={**HIDDEN, "enum": ["a", "b"]}),
        schema_with(key=HIDDEN, choices=choices),
        {**schema_with(key=HIDDEN), "additionalProperties": HIDDEN},
        {**schema_with(name={"type": "string"}), "writeOnly": True},
    ]
    for schema in unmaskable:
        body = {"kind": "input", "title": "Log in", "responseSchema": schema}

        error = (await gateway.call("POST", "/v1/requests", body)).json()["error"]

        assert error["param"] == "responseSchema", schema
        assert "writeOnly" in error["message"]


async def test_no_machine_and_no_default_gives_one(new_gateway):
    gateway = new_gateway()
    gateway.add_key("assistant", person="ada", model=True)
    await gateway.start()
    parent = await gateway.register("lead")
    row = await ask_secret(gateway, by=await gateway.register("coder", by=parent))
    default = {"onTimeout": "default", "defaultResponse": {"data": DATA}}
    body = {"kind": "input", "title": "Log in", "responseSchema": LOGIN, **default}

    assert row["deliverAt"] is None
    for machine in (parent, "assistant"):
        assert rule_of(await gateway.answer(row, {"data": DATA}, machine)) == "human_only"
    assert (await gateway.call("POST", "/v1/requests", body)).status_code == 422


async def test_it_cannot_be_relayed_by_a_responder_or_left_as_advice(new_gateway, receiver):
    gateway = new_gateway()
    add_responder(gateway, receiver)
    add_route(gateway, {"to": ["webhook:tickets", "owners"], "people": True}, "person:bob")
    await gateway.start()
    row = await ask_secret(gateway)
    question = await asked(receiver, row)

    relay = {"token": question["token"], "person": "ada", "response": {"data": DATA}}
    relayed = await gateway.http.post(question["answerUrl"], json=relay)
    advised = await escalate(gateway, row, "ada", advice={"data": DATA})

    assert (relayed.status_code, advised.status_code) == (403, 422)
    after = await gateway.read(row)
    assert after["requestStatus"] == "pending"
    assert SECRET not in json.dumps(after)


async def test_neither_an_error_nor_a_note_repeats_it(gateway):
    row = await ask_secret(gateway)
    misfits = [{**DATA, "key": f"{SECRET}!"}, {**DATA, "key": [SECRET]}, {"key": SECRET}]

    for data in misfits:
        refused = await gateway.answer(row, {"data": data})
        assert refused.status_code == 422
        assert SECRET not in refused.text
    await give_secret(gateway, row, note=f"It is {SECRET}.", rationale="Fresh today")

    response = (await gateway.read(row))["response"]
    assert (response["note"], response["rationale"]) == ("[redacted]", "Fresh today")


async def test_the_web_form_keeps_all_but_the_secret_after_an_error(gateway, visit):
    row = await ask_secret(gateway)
    ada = await visit(gateway)
    await ada.open(row)

    page = await ada.act(row, "answer", f0="ab", f1=SECRET)

    assert page.status == 422
    assert page.one("input", name="f0").attributes["value"] == "ab"
    assert page.one("input", name="f1").attributes["type"] == "password"
    assert "Enter it once more" in page.text
    assert SECRET not in page.response.text


async def test_it_is_kept_exactly_as_typed(gateway, visit):
    row = await ask_secret(gateway)
    ada = await visit(gateway)
    await ada.open(row)

    await ada.act(row, "answer", f0=ACCOUNT, f1=" two words ")

    ref = (await gateway.read(row))["response"]["data"]["key"]["secretRef"]
    assert (await fetch(gateway, ref)).json() == {"value": " two words "}


async def test_a_secret_under_a_misspelt_name_is_refused_and_not_stored(gateway):
    row = await ask_form(gateway, schema_with(key=HIDDEN))

    refused = await gateway.answer(row, {"data": {"Key": SECRET}})

    assert (refused.status_code, refused.json()["error"]["param"]) == (422, "data.Key")
    assert SECRET not in refused.text + json.dumps(await gateway.read(row))
