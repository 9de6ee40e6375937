"""`<code>.intent.yaml`: the wording and the form of a clarification."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import templates
from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Place, Report
from gateway.infra.config.values import Setting, Value, read_yaml
from gateway.infra.config.yaml_tree import Entries, as_json
from gateway.infra.forms.from_schema import with_passwords_write_only
from gateway.infra.forms.schemas import Schema, load_schema
from gateway.model.brain import SOURCE_CHOICE, Intent
from gateway.model.errors import InvalidInputError

_FILE_NAME = re.compile(r"(?:^|/)([^/]+)\.intent\.ya?ml$", re.IGNORECASE)
_CODE = re.compile(r"[\w-]{1,100}")
_LONGEST_TITLE = 300

INTENT_KEYS = {
    "title": Setting("text", "The question that the card asks.", required=True),
    "schema": Setting("mapping", "The JSON Schema of the answer.", required=True),
    "fallback": Setting(
        "mapping", "The answer to use if the person leaves it to the agent. It must fit the schema."
    ),
}


def intent_code(path: str) -> str | None:
    """The intent that the file at this path defines, if it defines one."""
    match = _FILE_NAME.search(path)
    return match[1] if match else None


@cache
def built_in_intents() -> Mapping[str, Intent]:
    report, intents = Report(), {}
    for path in sorted(Path(templates.__file__).with_name("intents").iterdir()):
        code = intent_code(path.name)
        if code and (intent := read_intent(code, SavedFile.read(path), report)):
            intents[code] = intent
    report.raise_if_failed()
    return intents


def read_intent(code: str, file: SavedFile, report: Report) -> Intent | None:
    if not _CODE.fullmatch(code):
        fix = "Name the file <code>.intent.yaml, with only letters, digits, - and _ in the code."
        report.error(Place(file.path), fix)
    root = read_yaml(file, report)
    if root is None:
        return None
    fields = root.section(*INTENT_KEYS)
    title = fields["title"].required("Write the question that the card asks.")
    if len(title) > _LONGEST_TITLE:
        fields["title"].fail(f"Shorten this to {_LONGEST_TITLE} characters.")
    if fields["schema"].empty:
        fields["schema"].required("Give the JSON Schema of the answer.")
    raw = _read_mapping(fields["schema"])
    raw = with_passwords_write_only(raw)
    schema = None if raw is None else _load_checked_schema(raw, fields["schema"])
    if raw is None or schema is None:
        return None
    if code == SOURCE_CHOICE:
        _check_source_choice(schema, fields)
    return Intent(title, raw, _read_fallback(fields["fallback"], schema))


def _read_mapping(value: Value) -> dict[str, Any] | None:
    value.entries()  # reports what is not a mapping
    return dict(as_json(value.node)) if isinstance(value.node, Entries) else None


def _load_checked_schema(raw: dict[str, Any], value: Value) -> Schema | None:
    try:
        return load_schema(raw, "This")
    except InvalidInputError as error:
        value.fail(error.message)
        return None


def _read_fallback(value: Value, schema: Schema) -> dict[str, Any] | None:
    fallback = _read_mapping(value)
    if fallback is None:
        return None
    if schema.has_secret:
        value.fail("Only a person can give a secret, so there can be no fallback. Remove it.")
    for fault in schema.faults(fallback):
        at_fault = value.entries().get(fault.field or "", value)
        name = f" at `{fault.field}`" if fault.field else ""
        at_fault.fail(f"The fallback does not fit the schema{name}. {fault.message}")
    return fallback


def _check_source_choice(schema: Schema, fields: Mapping[str, Value]) -> None:
    """The gateway adds the field `sources` and the fallback, so the rest must do without."""
    if (
        schema.form is None
        or schema.form.named("sources")
        or schema.has_secret
        or schema.faults({})
    ):
        fields["schema"].fail(
            "source_choice gets its `sources` from the gateway. "
            "List only further fields that are plain, optional and not secret."
        )
    if fields["fallback"].written:
        fields["fallback"].fail("source_choice always falls back on all sources. Remove this.")
