"""Forms and edits, from the SDK and the command line."""

import asyncio
import json
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import get_args, get_type_hints

import pytest
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, field_validator

from sayso import Client, UsageError
from tests.support.forms import CORRECTED, TRIP, TRIP_DATA, ask_refund
from tests.support.manual import begin_example
from tests.support.widgets import PERCENT, opening


class Cabin(Enum):
    ECONOMY = "Y"
    BUSINESS = "J"


class Trip(BaseModel):
    model_config = ConfigDict(strict=True)

    starts: date
    cabin: Cabin
    budget: Decimal | None = None

    @field_validator("starts")
    @classmethod
    def _is_not_a_sunday(cls, starts):
        assert starts.isoweekday() != 7
        return starts


async def answered(gateway, pending_row, call, response):
    asking = asyncio.create_task(call)
    assert (await gateway.answer(await pending_row(gateway), response)).status_code == 200
    return await asking


async def test_a_model_comes_back_as_an_instance(gateway, connect_either, pending_row):
    asking = connect_either(gateway).request_input("Plan the trip", Trip)
    data = {"starts": "2027-04-03", "cabin": "J", "budget": 1200.5}

    submitted = await answered(gateway, pending_row, asking, {"data": data})

    assert submitted.data == Trip(
        starts=date(2027, 4, 3), cabin=Cabin.BUSINESS, budget=Decimal("1200.5")
    )
    assert submitted.responded_by == "ada"


async def test_an_answer_that_the_model_refuses_is_not_lost(gateway, connect, pending_row):
    asking, data = connect(gateway).request_input("?", Trip), {"starts": "2027-04-04", "cabin": "J"}

    submitted = await answered(gateway, pending_row, asking, {"data": data})

    with pytest.raises(ValidationError):
        _ = submitted.data
    assert submitted.response["data"] == data


async def test_an_input_takes_actions_and_its_type_hints_say_so(gateway, connect, pending_row):
    actions = [opening("ui://engine/form")]
    asking = connect(gateway).request_input("Roll out", PERCENT, actions=actions)
    response = {"actionId": "open", "data": {"percent": 5}}

    submitted = await answered(gateway, pending_row, asking, response)

    assert (submitted.action_id, submitted.data) == ("open", {"percent": 5})
    (fields,) = get_args(get_type_hints(Client.request_input)["fields"])
    assert "actions" in get_type_hints(fields)


async def test_a_models_secret_is_fetched_for_it(gateway, connect, pending_row):
    class Login(BaseModel):
        password: SecretStr

    asking = connect(gateway).request_input("Sign in", Login)

    submitted = await answered(gateway, pending_row, asking, {"data": {"password": "open sesame"}})

    assert submitted.data.password.get_secret_value() == "open sesame"


async def test_an_instance_is_editable_and_only_an_approval_has_values(
    gateway, connect, pending_row
):
    client = connect(gateway)
    trip = Trip(starts=date(2027, 4, 3), cabin=Cabin.ECONOMY, budget=Decimal("99.50"))
    as_asked = {"starts": "2027-04-03", "cabin": "Y", "budget": "99.50"}

    for action, values in (("approve", as_asked), ("deny", None)):
        asking = client.await_approval("Book it?", editable=trip)
        decision = await answered(gateway, pending_row, asking, {"actionId": action})
        assert decision.values == values
    with pytest.raises(UsageError, match="pydantic instance"):
        await client.request_approval("Book it?", editable=Trip)
    with pytest.raises(UsageError, match="JSON Schema"):
        await client.request_input("Plan the trip", "trip.json")


async def test_a_schema_file_is_asked_and_answered_from_a_shell(gateway, pending_row, tmp_path):
    (path := tmp_path / "trip.json").write_text(json.dumps(TRIP), encoding="utf-16")
    asking = asyncio.create_task(gateway.cli("ask", "Plan the trip", "--schema", str(path)))
    row = await pending_row(gateway)

    await gateway.cli("answer", row["hitlId"], "--data", json.dumps(TRIP_DATA), by="ada")

    ran = await asking
    assert (ran.code, json.loads(ran.out)) == (0, TRIP_DATA)
    assert row["payload"]["responseSchema"] == TRIP


@pytest.mark.parametrize(
    ("position", "response", "printed"),
    [
        (0, {"data": {"city": "Oslo", "starts": "2027-04-03"}}, b"Oslo 2027 economy\n"),
        (1, {"actionId": "approve", "data": {"order": 1187, "amount": 95}}, b"Refunding 95\n"),
    ],
)
async def test_the_manuals_examples_run(gateway, pending_row, position, response, printed):
    example = await begin_example(gateway, "how-to/forms.md", position)

    await gateway.answer(await pending_row(gateway), response)

    assert (await example.communicate())[0] == printed


async def test_a_shell_that_waits_is_told_the_edited_values(gateway):
    row = await ask_refund(gateway)
    await gateway.answer(row, {"actionId": "approve", "data": CORRECTED})

    verdict, _, values = (await gateway.cli("wait", row["hitlId"])).out.partition("\n")

    assert verdict == "approved by ada (edited by ada to amount=95.5)"
    assert json.loads(values) == CORRECTED
