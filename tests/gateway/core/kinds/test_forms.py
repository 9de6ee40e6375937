"""Asking for a form, and answering it, through the API."""

import pytest

from tests.support.forms import TRIP, TRIP_DATA, ask_form, schema_with

TOKEN = "ghp_" + "a1B2" * 9


async def refusal(gateway, **fields):
    response = await gateway.call("POST", "/v1/requests", {"kind": "input", "title": "?", **fields})
    assert response.status_code == 422, response.text
    return response.json()["error"]


async def test_data_that_fits_is_submitted(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await ask_form(gateway)
    assert (row["allows"], row["context"]["blocking"]) == (["answer", "cancel"], True)

    await gateway.answer(row, {"data": TRIP_DATA})

    row = await gateway.read(row, by="ci")
    assert row["response"] == {"data": TRIP_DATA}
    assert row["outcome"]["verdict"] == "submitted"
    assert "Budget (EUR): 1200.5\nStarts: 2027-04-03\nCabin: Business" in row["outcome"]["quote"]
    assert list(row["payload"]["responseSchema"]["properties"]) == list(TRIP["properties"])


async def test_a_bad_answer_gets_errors_by_field_and_leaves_it_pending(gateway):
    row = await ask_form(gateway)
    bad = {**TRIP_DATA, "budget": 7, "starts": "soon", "remarks": 5, "pet": "cat"}
    del bad["city"]

    response = await gateway.answer(row, {"data": bad})

    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (422, "input_response_invalid")
    assert {fault["field"]: fault["message"] for fault in error["detail"]["errors"]} == {
        "city": "This is required.",
        "budget": "Must be at least 100.",
        "starts": "Must be a valid date.",
        "remarks": "Must be text.",
        "pet": "There is no such field.",
    }
    for other in ({}, {"customReply": "Oslo"}, {"actionId": "approve", "data": TRIP_DATA}):
        assert (await gateway.answer(row, other)).status_code == 422
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_an_input_needs_a_schema_and_no_other_kind_takes_one(gateway):
    assert (await refusal(gateway))["param"] == "responseSchema"
    asked = {"kind": "question", "questions": [{"question": "?"}], "responseSchema": TRIP}
    assert (await refusal(gateway, **asked))["param"] == "responseSchema"


async def test_a_default_response_must_fit(gateway):
    timed = {"onTimeout": "default", "expiresInMs": 1}
    error = await refusal(gateway, responseSchema=TRIP, defaultResponse={"data": {}}, **timed)
    assert error["param"] == "defaultResponse"

    row = await ask_form(gateway, defaultResponse={"data": TRIP_DATA}, **timed)

    assert (await gateway.decided(row))["response"]["data"] == TRIP_DATA


async def test_redaction_covers_a_schemas_text_and_keeps_its_meaning(gateway):
    schema = {
        "required": ["password", "max_token"],
        "dependentRequired": {"token": ["password"]},
        "properties": {
            "password": {"type": "string", "default": "hunter2", "description": f"Not {TOKEN}"},
            "token": {"enum": ["ETH", "BTC"], "default": "ETH"},
            "max_token": {"type": "integer", "maximum": 4096},
            "snake_Case": {"type": "string", "default": TOKEN, "examples": [TOKEN]},
        },
    }

    row = await ask_form(gateway, schema)

    assert row["payload"]["responseSchema"] == {
        **schema,
        "properties": {
            **schema["properties"],
            "password": {"type": "string", "description": "Not [redacted]"},
            "snake_Case": {"type": "string"},
        },
    }
    data = {"password": "as typed", "token": "BTC", "max_token": 4000, "snake_Case": "x"}
    assert (await gateway.answer(row, {"data": data})).json()["response"]["data"] == data


@pytest.mark.parametrize("keyword", [{"enum": [TOKEN]}, {"const": TOKEN}])
async def test_a_secret_that_cannot_be_taken_out_of_a_schema_is_refused(gateway, keyword):
    error = await refusal(gateway, responseSchema=schema_with(choice=keyword))

    assert "secret" in error["message"]
    assert TOKEN not in str(error)


async def test_a_sub_agent_may_ask_and_its_parent_may_fill_it_in(gateway):
    parent = await gateway.register("lead")
    child = await gateway.register("booker", by=parent)
    row = await ask_form(gateway, by=child)

    inbox = await gateway.call("GET", f"/v1/agents/{parent['agentId']}/inbox", by=parent)
    answered = await gateway.answer(row, {"data": TRIP_DATA}, by=parent)

    assert [item["hitlId"] for item in inbox.json()["items"]] == [row["hitlId"]]
    assert answered.json()["outcome"]["responder"] == "agent"


async def test_a_machines_value_is_refused_rather_than_submitted_redacted(gateway):
    schema = {"type": "object", "properties": {"api_key": {"type": "string"}}}
    response = {"data": {"api_key": "x9Kq2mZp7"}}
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    row = await gateway.open({"kind": "input", "title": "?", "responseSchema": schema}, by=child)

    by_parent = (await gateway.answer(row, response, by=parent)).json()["error"]
    by_default = await refusal(
        gateway, responseSchema=schema, onTimeout="default", defaultResponse=response
    )

    assert (by_parent["param"], by_default["param"]) == ("data", "defaultResponse")
    assert "secret in api_key" in by_parent["message"]
    assert (await gateway.answer(row, response)).json()["response"] == response
