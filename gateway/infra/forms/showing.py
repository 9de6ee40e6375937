"""Values in words, a line to each. No value can pass for another line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gateway.infra.forms.fields import Field, Form, as_json, same
from gateway.infra.forms.filling import in_order, positions_of
from gateway.infra.forms.parsing import write_number
from gateway.infra.text.escaping import exact, one_line

_NOTHING = "—"
_PROVIDED = "provided"


@dataclass(frozen=True, slots=True)
class Shown:
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Change:
    label: str
    before: str
    after: str


def shown(form: Form | None, values: Mapping[str, Any]) -> list[Shown]:
    ordered = in_order(form, values) if form else values
    return [
        Shown(_label_of(form, name), in_words(_field(form, name), value))
        for name, value in ordered.items()
    ]


def changes(form: Form | None, before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    def text_of(name: str, values: Mapping[str, Any]) -> str:
        return in_words(_field(form, name), values[name]) if name in values else _NOTHING

    found = []
    for name in changed_names(before, after):
        was, now = text_of(name, before), text_of(name, after)
        if was == now or "→" in was + now:  # such as 5 and "5", which only JSON tells apart
            was, now = (as_json(it[name]) if name in it else _NOTHING for it in (before, after))
        found.append(Change(_label_of(form, name), was, now))
    return found


def changed_names(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    def is_kept(name: str) -> bool:
        return name in before and name in after and same(before[name], after[name])

    return [name for name in {**before, **after} if not is_kept(name)]


def value_lines(form: Form | None, values: Mapping[str, Any]) -> list[str]:
    return [_indented(f"{it.label}: {it.text}") for it in shown(form, values)]


def change_lines(found: list[Change]) -> list[str]:
    return [_indented(f"{it.label}: {it.before} → {it.after}") for it in found]


def in_words(field: Field | None, value: Any) -> str:
    if value is None or value == []:
        return _NOTHING
    if field and field.secret:
        return _PROVIDED
    if field and (positions := positions_of(field, value)):
        is_all_of_it = not isinstance(value, list) or len(value) == len(positions)
        if is_all_of_it:
            return ", ".join(field.options[position].label for position in positions)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return write_number(value)
    return value if isinstance(value, str) and value.strip() else as_json(value)


def _label_of(form: Form | None, name: str) -> str:
    field = _field(form, name)
    return field.label if field else one_line(exact(name))


def _field(form: Form | None, name: str) -> Field | None:
    return form.named(name) if form else None


def _indented(line: str) -> str:
    return "\n  │ ".join(line.split("\n"))
