"""`engine-capabilities.json`: the capability policy."""

import json
import re

from gateway.files.problems import Place, Report
from gateway.files.risks import read_risk
from gateway.files.saved import SavedFile
from gateway.files.values import Value
from gateway.files.yaml_tree import parse_yaml
from gateway.model.capabilities import (
    BUILT_IN,
    GOVERN,
    NAME_RULE,
    Declaration,
    Policy,
    is_capability_name,
)
from gateway.model.terms import LONGEST_LIFE_HOURS, tidy_hours

_KEYS = ("risk", "approval", "adminOnly", "lifeHours", "description")
_EXAMPLE = '{"email:send": {"risk": "dangerous", "approval": true}}'
_SURROGATE_PAIR = re.compile(r"(?i)(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}")


def is_policy(path: str) -> bool:
    return path.lower() == "engine-capabilities.json"


def read_policy(file: SavedFile, report: Report) -> Policy | None:
    root = _read_json(file, report)
    if root is None:
        return None
    declared = dict(BUILT_IN)
    for name, value in root.entries().items():
        if name.startswith("$"):  # `$schema`, `$comment`
            continue
        if not is_capability_name(name):
            value.fail(f"A capability's name is {NAME_RULE}. Rename it.")
        declared[name] = _read_declaration(name, value)
    return Policy(declared)


def _read_json(file: SavedFile, report: Report) -> Value | None:
    """JSON's parser judges the syntax. YAML's, which reads JSON too, knows each value's line."""
    text = file.text(report)
    if text is None:
        return None
    try:
        is_object = isinstance(json.loads(text), dict)
    except (ValueError, RecursionError) as error:
        cause, line = getattr(error, "msg", "it is too large"), getattr(error, "lineno", 1)
        fix = "Check the commas, quotes and brackets here and just above. JSON has no comments."
        report.error(Place(file.path, line), f"This is not valid JSON: {cause}. {fix}")
        return None
    if not is_object:
        report.error(Place(file.path, 1), f"This must be an object, such as {_EXAMPLE}.")
        return None
    as_yaml = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    root = parse_yaml(as_yaml, file.path, report)
    return None if root is None else Value(root, Place(file.path, root.line), report)


def _read_declaration(name: str, value: Value) -> Declaration:
    default = BUILT_IN.get(name, Declaration())
    fields = value.section(*_KEYS)
    life_hours = fields["lifeHours"].number(default.life_hours, 0, LONGEST_LIFE_HOURS)
    declaration = Declaration(
        risk=read_risk(fields["risk"]) or default.risk,
        approval=fields["approval"].flag(default.approval),
        admin_only=fields["adminOnly"].flag(default.admin_only),
        life_hours=tidy_hours(life_hours),
        description=fields["description"].text() or default.description,
    )
    if declaration.life_hours == 0:
        fields["lifeHours"].fail("A grant must last some time. Use a number above 0.")
    if default.admin_only and not declaration.admin_only:
        fields["adminOnly"].fail(f"{name} is always admin-only. Remove this key.")
    if name == GOVERN and not declaration.approval:
        fields["approval"].fail(f"{name} always needs a grant. Remove this key.")
    return declaration
