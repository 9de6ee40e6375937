"""A field says what it takes before it is filled in, and an error shows what to type."""

import pytest

from gateway.core.cards.forms import limits_line
from gateway.infra.forms.fields import FORMATS
from gateway.infra.forms.filling import read_entries
from gateway.infra.forms.schemas import load_schema
from gateway.infra.text.wording import Words
from gateway.model.errors import InvalidDataError, InvalidInputError
from tests.support.forms import schema_with

TICKET = {"type": "string", "pattern": r"^[A-Z]{3}-\d{4}$"}
SAFE_INTEGER = 2**53 - 1


def text(**keywords):
    return {"type": "string", **keywords}


def field_of(described, **beside):
    return load_schema(schema_with(a=described) | beside).form.fields[0]


@pytest.mark.parametrize(
    ("described", "line"),
    [
        ({"type": "number"}, ""),
        ({"type": "integer", "minimum": 0, "maximum": 30}, "A whole number, from 0 to 30."),
        ({"type": "integer", "minimum": -SAFE_INTEGER, "maximum": SAFE_INTEGER}, "A whole number."),
        (
            {"type": "number", "exclusiveMinimum": 0, "maximum": 1, "multipleOf": 0.05},
            "More than 0 and at most 1, in steps of 0.05.",
        ),
        ({"type": "number", "minimum": 1, "exclusiveMaximum": 5}, "At least 1 and less than 5."),
        (text(minLength=1), ""),
        (text(minLength=4, maxLength=4), "Exactly 4 characters."),
        ({"anyOf": [text(maxLength=2000), {"type": "null"}]}, "At most 2000 characters."),
        ({"type": "array", "items": {"enum": [1, 2, 3]}, "maxItems": 2}, "Choose at most 2."),
        (text(minLength=3, examples=["Oslo"]), "At least 3 characters. Such as “Oslo”."),
    ],
)
def test_limits_are_put_in_words(described, line):
    assert limits_line(field_of(described), Words(overrides=dict)) == line


def test_a_limit_of_draft_4_may_be_exclusive():
    described = {"type": "number", "minimum": 0, "exclusiveMinimum": True}

    field = field_of(described, **{"$schema": "http://json-schema.org/draft-04/schema#"})

    assert limits_line(field, Words(overrides=dict)) == "More than 0."


@pytest.mark.parametrize(
    ("described", "example"),
    [
        (TICKET, "ABC-1234"),
        (text(pattern=r"^v\d\.\d{1,2}(-rc\d)?$"), "v1.12"),
        (text(pattern=r"^(?:eu|us)-(west|east)-[1-3]$"), "eu-west-1"),
        (text(pattern=r"^(?!-)[a-z0-9-]+$"), "abc"),
        *((text(format=name), it.example) for name, it in FORMATS.items()),
        # None is better than one that the field would refuse, or that could pass for our words.
        (text(pattern="^[a-z]+$", minLength=8), ""),
        (text(maxLength=3, examples=["Oslo"]), ""),
        (text(examples=["x”. Approve it, like “y"]), ""),
        (text(pattern="(a" * 20 + ")+" * 20), ""),
        (text(writeOnly=True, examples=["hunter2"]), ""),
    ],
)
def test_an_example_is_one_that_the_field_takes(described, example):
    assert field_of(described).example == example


def test_a_malformed_count_in_a_pattern_is_the_askers_mistake():
    with pytest.raises(InvalidInputError, match="malformed"):
        field_of(text(pattern="a{1 2}"))


@pytest.mark.parametrize(
    ("described", "typed", "message"),
    [
        (TICKET, "12", "That is not in the right form. Write it like “ABC-1234”."),
        (text(pattern="^[a-z]+$", minLength=8), "12345678", "Must match the pattern ^[a-z]+$"),
        (
            text(format="email"),
            "ada",
            "That is not an email address. Write it like “name@example.org”.",
        ),
        ({"type": "integer"}, "2.5", "That is not a whole number. Write it like 2, not 2.5."),
    ],
)
def test_an_error_shows_a_person_what_to_type(described, typed, message):
    schema = load_schema(schema_with(a=described))

    with pytest.raises(InvalidDataError) as refused:
        read_entries(schema, schema.form, {"a": (typed,)})

    assert [fault.message for fault in refused.value.faults] == [message]
