"""What zod and pydantic write for their own types makes a form that takes what they take."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Network, IPv6Address
from pathlib import Path
from uuid import UUID

import pydantic
import pytest

from gateway.infra.forms.schemas import TOO_MUCH, load_schema
from tests.support.forms import ask_form, schema_with
from tests.support.node import modules_of, run

# What pydantic 2.13 writes for max_digits=6 and decimal_places=2. Later versions write no pattern.
PRICE = r"^(?!^[-+.]*$)[+-]?0*(?:\d{0,4}|(?=[\d.]{1,7}0*$)\d{0,4}\.\d{0,2}0*$)"
PYDANTIC = [
    (Decimal, Decimal("19.99")),
    (pydantic.ByteSize, 1024),
    (pydantic.PositiveInt, 7),
    (pydantic.FiniteFloat, 0.5),
    (pydantic.HttpUrl, "https://example.org/a"),
    (pydantic.PostgresDsn, "postgresql://db.example.org/shop"),
    (pydantic.UUID4, UUID("f47ac10b-58cc-4372-a567-0e02b2c3d479")),
    (pydantic.IPvAnyAddress, "192.0.2.1"),
    (IPv6Address, "2001:db8::1"),
    (IPv4Network, "192.0.2.0/24"),
    (Path, "/srv/app"),
    (date, date(2027, 4, 3)),
    (datetime, datetime(2027, 4, 3, 9, 30, tzinfo=UTC)),
    (time, time(9, 30)),
    (timedelta, timedelta(hours=1, seconds=1.5)),
]


def messages(schema, value):
    return [fault.message for fault in load_schema(schema_with(a=schema)).faults({"a": value})]


@pytest.mark.parametrize("zod", ["zod-4.0", "zod-4.3", "zod"])
async def test_one_form_of_all_zods_types_takes_just_what_zod_takes(gateway, zod):
    script = Path(__file__).with_name("zod_types.mjs")
    ran = await run("node", script, zod, cwd=modules_of("tests"))
    assert ran.code == 0, ran.err
    made = json.loads(ran.out)

    row = await ask_form(gateway, made["schema"])

    schema = load_schema(row["payload"]["responseSchema"])
    assert len(schema.form.fields) > 20
    ours = [[name, value, not schema.faults({name: value})] for name, value, _ in made["verdicts"]]
    assert ours == made["verdicts"]
    data = {name: value for name, value, is_taken in made["verdicts"] if is_taken}
    assert (await gateway.answer(row, {"data": data})).status_code == 200


@pytest.mark.parametrize(("annotation", "value"), PYDANTIC, ids=lambda it: str(it)[:30])
def test_a_pydantic_type_is_a_field_that_takes_what_pydantic_writes(annotation, value):
    model = pydantic.create_model("Model", a=(annotation, ...))

    schema = load_schema(model.model_json_schema())

    assert len(schema.form.fields) == 1
    assert schema.faults(model(a=value).model_dump(mode="json")) == []


def test_a_decimal_with_a_pattern_is_a_number_whose_text_must_match():
    price = {"anyOf": [{"type": "number"}, {"type": "string", "pattern": PRICE}]}

    assert load_schema(schema_with(a=price)).form.fields[0].type == "number"
    assert [messages(price, value) for value in (12.5, "0012.50")] == [[], []]
    assert messages(price, "-.") == [f"Must match the pattern {PRICE}"]


def test_a_person_is_told_the_format_and_spared_its_pattern():
    email = {"format": "email", "pattern": r"^(?!\.)\S+@\S+$"}

    assert messages(email, "ada") == ["Must be a valid email."]


@pytest.mark.parametrize("name", ["date-time", "time", "duration", "uri"])
def test_a_format_that_nobody_could_guess_is_told_with_an_example_that_fits(name):
    (message,) = messages({"format": name}, "tomorrow at nine")

    example = message.partition(", such as ")[2].removesuffix(".")
    assert example
    assert messages({"format": name}, example) == []


@pytest.mark.parametrize("text", ["a" * 200, "a" * 90_000], ids=["backtracks", "length"])
def test_a_match_that_was_given_up_never_lets_an_answer_through(text):
    assert messages({"not": {"pattern": "^a*(?=a{150}$)a"}}, text) == [TOO_MUCH.message]


def test_many_fields_may_share_a_long_pattern():
    hashes = {f"f{n}": {"type": "string", "pattern": "^[0-9a-f]{128}$"} for n in range(30)}

    assert load_schema(schema_with(**hashes)).faults(dict.fromkeys(hashes, "a" * 128)) == []


@pytest.mark.parametrize(
    ("listed", "labels"),
    [
        ({"enum": ["s", None, "l"], "enumNames": ["Small", "None", "Large"]}, ["Small", "Large"]),
        ({"type": "array", "items": {"enum": [1, 2], "enumNames": ["A", "B"]}}, ["A", "B"]),
        ({"enum": ["s", "l"], "enumNames": ["Same", "Same"]}, ["Same (1)", "Same (2)"]),
        ({"enum": ["s", "l"], "enumNames": ["Large"]}, ["s", "l"]),
        ({"enum": ["s", "l"], "enumNames": [{}, "Large"]}, ["s", "Large"]),
    ],
)
def test_enum_names_label_the_values_that_they_pair_up_with(listed, labels):
    (field,) = load_schema(schema_with(a=listed)).form.fields

    assert [option.label for option in field.options] == labels
