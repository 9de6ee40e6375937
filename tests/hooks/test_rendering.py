import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.model.events import Event, EventName
from gateway.ports.failures import DeliveryError
from hooks.hook import Hook, RunCommand
from hooks.rendering import render

BODY = {"decision": "approved", "tags": ["café"], "response": {"note": None, "ok": True}}

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
PIECES = ["{{", "}}", "{", "}", "{%", "{#", " ", "\t", "\n", ".", "\\1", "title", "note", "é"]
tricky_text = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def rendered(text, body=BODY, jinja=False):
    hook = Hook("mail/send", EventName.RESPONDED, RunCommand(("cat",)), text, jinja)
    return render(hook, Event(EventName.RESPONDED, body))


def test_a_string_goes_in_as_it_is_and_anything_else_as_json():
    text = rendered("{{decision}} {{ tags }} {{response}} {{eventName}} {{hookName}}")

    assert text == 'approved ["café"] {"note": null, "ok": true} hitl:responded mail/send'


@pytest.mark.parametrize(
    "text", ["{{ respondedBy}}", "{{response.ok}}", "{{Decision}}", "{{7*7}}", "{% x {# y #}"]
)
def test_anything_else_stays_exactly_as_typed(text):
    assert rendered(text) == text


def scanned(text, fields):
    """What rendering should give, worked out with no regular expression."""
    if not text:
        return ""
    inside, closed, rest = text[2:].partition("}}")
    if text.startswith("{{") and closed and inside.strip(" \t") in fields:
        return fields[inside.strip(" \t")] + scanned(rest, fields)
    return text[0] + scanned(text[1:], fields)


@seeded
@given(tricky_text, tricky_text, tricky_text)
def test_placeholders_are_filled_once_whatever_surrounds_or_fills_them(before, after, title):
    text = before + "{{title}}" + after
    fields = {"title": title + "{{note}}", "note": "{{title}}"}

    assert rendered(text, fields) == scanned(text, fields)


def test_jinja_reaches_inside_fields_and_does_not_expand_them_again():
    text = "{% if not note %}{{ payload.title }} {{ tags }} {{ typo }}{% endif %}"
    body = {"payload": {"title": "<b>{{ 7*7 }}"}, "tags": ["a"]}

    assert rendered(text, body, jinja=True) == '<b>{{ 7*7 }} ["a"] {{ typo }}'


@pytest.mark.parametrize("text", ["{{ tags.__class__.__mro__ }}", "{{ tags.clear() }}"])
def test_jinja_cannot_reach_python_or_change_the_event(text):
    with pytest.raises(DeliveryError, match="SecurityError"):
        rendered(text, jinja=True)
