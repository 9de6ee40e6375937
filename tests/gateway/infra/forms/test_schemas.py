"""Which schemas are taken, and the form that each becomes."""

import json
import resource
import subprocess
import sys
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from gateway.infra.forms.filling import entry_of, read_entries
from gateway.infra.forms.redaction import redact_schema
from gateway.infra.forms.schemas import load_schema
from gateway.infra.text.redaction import Redactor
from gateway.model.errors import InvalidDataError, InvalidInputError
from tests.support.forms import ask_form, schema_with

CPU_SECONDS, MEMORY_BYTES = 10, 1024**3
REDACTOR = Redactor()
TRY_EACH = """
import json, sys
from gateway.infra.forms.schemas import load_schema
from gateway.model.errors import InvalidInputError

for schema, data in json.load(sys.stdin):
    try:
        print(len(load_schema(schema).faults(data)), "faults", flush=True)
    except InvalidInputError as refusal:
        print(refusal.message, flush=True)
"""


def doubling(levels):
    defined = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {**schema_with(a={"$ref": "#/$defs/d0"}), "$defs": {**defined, f"d{levels}": False}}


def revisiting(levels):
    return {"allOf": [revisiting(levels - 1)], "unevaluatedProperties": False} if levels else {}


def matching(pattern):
    return schema_with(a={"type": "string", "pattern": pattern})


def requiring(count, prefix="f"):
    fields = {f"{prefix}{n}": {"type": "string"} for n in range(count)}
    return {**schema_with(**fields), "required": list(fields)}


async def test_a_form_of_hundreds_of_required_fields_can_be_answered(gateway):
    schema = requiring(900)
    row = await ask_form(gateway, schema)
    data = dict.fromkeys(schema["required"], "filled in")

    assert "f7" in (await gateway.answer(row, {"data": {**data, "f7": 7}})).text
    assert (await gateway.answer(row, {"data": data})).status_code == 200


def test_no_schema_and_no_answer_can_take_long_or_much_memory():
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))

    jumble = "".join("ab"[n * n // 7 % 97 % 2] for n in range(99_000))
    any_of = {"anyOf": [{"minimum": n} for n in range(1, 500)]}
    large = {"$defs": {"x": {"enum": list(range(9000))}}, "anyOf": [{"$ref": "#/$defs/x"}] * 200}
    names = [f"{n:x}" for n in range(15_000)]
    cases = [
        (doubling(9), {}, "too large"),
        (doubling(60), {}, "nested more than"),
        (large, {}, "too large"),
        (revisiting(14), {}, "too large"),
        ({"$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}}, {}, "recursive"),
        (schema_with(child={"$ref": "#"}), {}, "recursive"),
        (matching("^(a+)+$"), {}, "slowly"),
        (matching(r"^(\w+\s?)*$"), {}, "slowly"),
        (matching("((a{99}){99}){99}"), {}, "slowly"),
        (matching("^((?!ab).)*$"), {}, "slowly"),
        (matching("(?i)a"), {}, "flags"),
        (matching(r"(?=a)(a)\1"), {}, "back-reference"),
        ({"patternProperties": {"^(?!a)": {}}}, {}, "propertyNames"),
        (matching("^(?=a)(a|aa)+(?=b)"), {"a": "a" * 9000}, "1 faults"),
        (matching("(?=[ab]*a[ab]{20}c)"), {"a": jumble}, "1 faults"),
        (schema_with(a={"items": {"pattern": "(?=.*c)"}}), {"a": [jumble[:90]] * 999}, "1 faults"),
        ({"anyOf": [matching(r"(?=a)\p{L}{38}")] * 400}, {"a": "a"}, "1 faults"),
        (matching(r"(a)\1"), {}, "back-reference"),
        ({"anyOf": [matching(rf"\p{{L}}{{38}}{n}") for n in range(48)]}, {}, "slowly"),
        (doubling(7), {"a": 1}, "1 faults"),
        (revisiting(5), {"a": 1}, "faults"),
        (matching("^(a|aa)+$"), {"a": "a" * 90_000 + "!"}, "1 faults"),
        (matching("[ab]*a[ab]{1900}c"), {"a": jumble[:10_000]}, "1 faults"),
        (matching("[ab]*a[ab]{1900}c"), {"a": jumble}, "1 faults"),
        (schema_with(a={"items": any_of}), {"a": [0] * 150}, "100 faults"),
        (schema_with(a={"items": any_of}), {"a": [0] * 30_000}, "1 faults"),
        (schema_with(a={"items": {"required": names[:990]}}), {"a": [{}] * 1200}, "1 faults"),
        ({"required": names}, {"a": jumble}, "1 faults"),
        (schema_with(a={"uniqueItems": True}), {"a": [[n] for n in range(9000)]}, "0 faults"),
        (schema_with(a={"items": {"multipleOf": 7e-300}}), {"a": [1.7e308] * 9000}, "faults"),
        (schema_with(a={"items": {"format": "regex"}}), {"a": [r"\p{L}{999}"] * 5000}, "faults"),
    ]

    ran = subprocess.run(
        [sys.executable, "-c", TRY_EACH],
        input=json.dumps([case[:2] for case in cases]),
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )

    assert ran.returncode == 0, ran.stdout + ran.stderr
    for (_, _, expected), line in zip(cases, ran.stdout.splitlines(), strict=True):
        assert expected in line


async def test_a_bad_schema_is_a_422_that_says_why_and_nothing_is_fetched(gateway, tmp_path):
    (on_disk := tmp_path / "valid.json").write_text("{}")
    refused = [
        (schema_with(a={"$ref": on_disk.as_uri()}), "nothing is ever fetched"),
        (schema_with(a={"$ref": f"{gateway.url}/openapi.json"}), "nothing is ever fetched"),
        ({"$defs": {"unused": {"$ref": on_disk.as_uri()}}}, "nothing is ever fetched"),
        ({"$schema": on_disk.as_uri()}, "not a valid JSON Schema"),
        (schema_with(a={"$ref": "#/$defs/Missing"}), "points at nothing"),
        (schema_with(a={"minimum": "one"}), "at properties/a/minimum"),
        (matching("[a"), "malformed"),
        ({"type": "string"}, '"type": "object"'),
        (requiring(700, "a_rather_long_name_"), "Require fewer"),
        ({**schema_with(a={"type": "array", "minItems": 10**6}), "required": ["a"]}, "fewer"),
    ]
    for schema, why in refused:
        body = {"kind": "input", "title": "?", "responseSchema": schema}
        response = await gateway.call("POST", "/v1/requests", body)

        error = response.json()["error"]
        assert (response.status_code, error["param"]) == (422, "responseSchema")
        assert why in error["message"]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^[a-z0-9]+(-[a-z0-9]+)*$", "my-slug"),
        (r"^[\w.+-]{1,64}@(?:[\w-]+\.)+\p{L}{2,20}$", "ada@example.org"),
        (r"^\(?\d{3}\)?[ (?]*(?<line>\d{4})$", "(555) 0100"),
    ],
)
def test_everyday_patterns_are_taken(pattern, text):
    schema = load_schema(matching(pattern))

    assert schema.faults({"a": text}) == []
    assert schema.faults({"a": f"{text} !"})


def test_what_pydantic_writes_becomes_a_form():
    class Size(Enum):
        SMALL = "s"
        LARGE = "l"

    class Order(BaseModel):
        size: Size = Field(Size.LARGE, description="Of the box.")
        spare: Size | None = None
        sizes: set[Size]
        due_date: date | None
        price: Decimal
        speed: Literal[1, 2]
        gift: bool = False
        story: str = Field("", max_length=999)

    schema = load_schema(Order.model_json_schema())

    assert [(it.label, it.type, it.may_be_blank) for it in schema.form.fields] == [
        ("Size", "one_of", True),
        ("Spare", "one_of", True),
        ("Sizes", "several_of", True),
        ("Due Date", "date", True),
        ("Price", "number", False),
        ("Speed", "one_of", False),
        ("Gift", "boolean", True),
        ("Story", "long_text", True),
    ]
    untouched = {it.name: entry_of(it, schema.form.defaults) for it in schema.form.fields}
    data = read_entries(schema, schema.form, {**untouched, "price": ("9,90",), "speed": ("1",)})
    given = {"sizes": [], "due_date": None, "price": 9.9, "speed": 2}
    assert data == {"size": "l", "gift": False, "story": "", **given}


KEYWORDS = st.sampled_from(
    [
        "type",
        "properties",
        "items",
        "required",
        "enum",
        "const",
        "default",
        "title",
        "description",
        "anyOf",
        "oneOf",
        "allOf",
        "$ref",
        "$defs",
        "$schema",
        "$id",
        "pattern",
        "patternProperties",
        "format",
        "maxLength",
        "minimum",
        "dependencies",
        "prefixItems",
        "contains",
        "not",
        "readOnly",
        "a",
    ]
)
WORDS = st.sampled_from(
    [
        "object",
        "string",
        "number",
        "boolean",
        "array",
        "null",
        "date",
        "a",
        "#/$defs/a",
        "#/properties/a",
        "(",
        "{,}",
        "a{1,2,3}",
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-07/schema#",
    ]
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 300) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=3),
    max_leaves=6,
)
PARTS = st.dictionaries(KEYWORDS, ANYTHING, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(PARTS, PARTS)
def test_any_json_is_either_a_schema_or_refused(top, part):
    for raw in (top, schema_with(a=part), {**schema_with(a=part), **top}):
        with suppress(InvalidInputError, InvalidDataError):
            schema = load_schema(redact_schema(raw, REDACTOR, "responseSchema"))
            schema.check(top)
            if schema.form:
                assert schema.faults(read_entries(schema, schema.form, {"a": ("0",)})) == []
