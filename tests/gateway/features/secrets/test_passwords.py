"""`format: password` asks for a secret, as `writeOnly` does."""

import asyncio
import json

from pydantic import BaseModel, Field

from sayso import AsyncClient
from tests.support.faults import card_of
from tests.support.forms import ask_form, schema_with
from tests.support.gateway import token_of
from tests.support.secrets import SECRET, fetch
from tests.support.waiting import until
from tests.support.widgets import opening

PASSWORD = {"type": "string", "format": "password"}


async def test_it_is_never_typed_in_a_chat_drawn_or_stored(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    schema = schema_with(
        plain=PASSWORD,
        referred={"$ref": "#/$defs/Word", "default": SECRET},
        optional={"anyOf": [PASSWORD, {"type": "null"}], "examples": [SECRET]},
    )
    row = await ask_form(gateway, {**schema, "$defs": {"Word": {**PASSWORD, "writeOnly": False}}})
    card = await card_of(gateway, chat, row)

    answered = await gateway.answer(row, {"data": dict.fromkeys(schema["properties"], SECRET)})

    assert card.button("Enter it privately")
    assert "Plain: provided" in (await chat.closed(card)).text
    for given in answered.json()["response"]["data"].values():
        assert (await fetch(gateway, given["secretRef"])).json() == {"value": SECRET}
    stored = b"".join(path.read_bytes() for path in (gateway.folder / "data").glob("sayso.db*"))
    assert SECRET.encode() not in stored


async def test_where_nothing_could_mask_it_it_is_refused(gateway):
    flat = schema_with(word=PASSWORD)
    asks = [
        {"kind": "input", "responseSchema": schema_with(login=flat)},
        {"kind": "input", "responseSchema": schema_with(all={"type": "array", "items": PASSWORD})},
        {"kind": "input", "responseSchema": flat, "actions": [opening("rollout.html")]},
        {"kind": "approval", "editable": {"schema": flat, "values": {}}},
        {"kind": "approval", "editable": {"schema": flat, "values": {"word": SECRET}}},
    ]
    for ask in asks:
        refused = await gateway.call("POST", "/v1/requests", {"title": "Log in", **ask})

        assert refused.status_code == 422, ask
        assert "secret" in refused.text
        assert SECRET not in refused.text


async def test_an_intent_may_ask_for_one(new_gateway):
    gateway = new_gateway()
    intent = {"title": "Your password?", "schema": schema_with(word=PASSWORD)}
    gateway.write("word.intent.yaml", json.dumps(intent))
    await gateway.start()

    row = await gateway.open({"intent": "word"})

    assert SECRET not in (await gateway.answer(row, {"data": {"word": SECRET}})).text


async def test_a_model_with_such_a_field_gets_its_value(gateway):
    class Login(BaseModel):
        word: str = Field(json_schema_extra={"format": "password"})

    async with AsyncClient(gateway.url, token_of("ci")) as client:
        asking = asyncio.create_task(client.request_input("Log in", Login))
        (row,) = await until(lambda: pending(gateway))
        answered = await gateway.answer(row, {"data": {"word": SECRET}})

        assert SECRET not in answered.text
        assert (await asking).data.word == SECRET


async def pending(gateway):
    return (await gateway.call("GET", "/v1/requests")).json()["items"]
