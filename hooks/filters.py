"""Reading a hook's `filter`. One that could never match is reported, and is no quiet no-op."""

from collections.abc import Iterator, Mapping
from typing import Any

from gateway.infra.config.fields import read_risk
from gateway.infra.config.problems import suggest
from gateway.infra.config.values import Value
from gateway.infra.config.yaml_tree import Entries, as_json
from gateway.model.events import EVENT_FIELDS, EventName
from gateway.model.requests import CLAIMABLE_KIND
from gateway.model.responses import Responder, Verdict
from gateway.model.risk import Risk
from gateway.model.routes import OperatorRule
from gateway.model.settings import Config

Filter = Mapping[str, tuple[Any, ...]]

CALL_NAME = "call.name"

# Hooks cannot import the kinds, so a test holds these lists to them.
_KINDS = ("approval", "question", "input", "grant_request", "sign_in", "admission")
_KINDS_WITH_A_CALL = ("approval",)
_KINDS_THAT_ARE_APPROVED = ("approval", "grant_request", "admission")
_DECISIONS = tuple(verdict.value for verdict in Verdict)
_APPROVALS = (Verdict.APPROVED, Verdict.APPROVED_PART)
_RESPONDERS = tuple(responder.value for responder in Responder)
_FILTERED_FIELDS = tuple(name for name in EVENT_FIELDS if name != "checkpoint")
_OBJECT_FIELDS = ("response", "payload", "edited", "context")
_CLOSING_FIELDS = ("decision", "response", "respondedBy", "grantId")
_RESULT_FIELDS = ("ok", "summary")
_COMMENT_FIELDS = ("commentedBy", "text", "fromAsker", "question")
_FLAGS = ("ok", "fromAsker", "question")
_EVENTS_ONCE_CLOSED = (EventName.RESPONDED, EventName.RESULT)


def read_filter(value: Value, event: EventName | None, config: Config) -> Filter:
    """What depends on the config only warns, so that a change there breaks no hook's file."""
    fields = _written_fields(value)
    if fields and event is EventName.CHECKPOINT:
        value.fail(f"{event} is about no request, so there is nothing to filter. Remove this.")
        return {}
    tests = {}
    for name, wanted in fields.items():
        if name in _CLOSING_FIELDS and event not in (*_EVENTS_ONCE_CLOSED, None):
            wanted.fail(f"A request has no {name} yet at {event}. Use {EventName.RESPONDED}.")
        if name in _RESULT_FIELDS and event not in (EventName.RESULT, None):
            wanted.fail(f"A request has no {name} yet at {event}. Use {EventName.RESULT}.")
        if name in _COMMENT_FIELDS and event not in (EventName.COMMENTED, None):
            wanted.fail(f"Only a comment has {name}. Use {EventName.COMMENTED}.")
        if not wanted.items():
            wanted.fail("This is empty, so nothing would match. Give it a value, or remove it.")
        items = wanted.words()
        tests[name] = tuple(_read_wanted(name, item) for item in items)
        for item in items:
            _warn_if_unknown(name, item, config)
    if event and not value.report.failed:
        for name, reason in _contradictions(tests, event, config):
            fields[name].warn(f"This can never match. {reason}")
    return tests


def _written_fields(value: Value) -> dict[str, Value]:
    """`call: {name: x}` is another way to write `call.name: x`."""
    known = value.section(*_FILTERED_FIELDS, CALL_NAME)
    fields = {name: wanted for name, wanted in known.items() if wanted.written}
    if call := fields.pop("call", None):
        if CALL_NAME in fields or not isinstance(call.node, Entries):
            call.fail(f"Filter on a call by its name, once, as in `{CALL_NAME}: refund`.")
        else:
            fields[CALL_NAME] = call.section("name")["name"]
    return fields


def _read_wanted(name: str, value: Value) -> Any:
    if name in _OBJECT_FIELDS:
        if not isinstance(value.node, Entries):
            value.fail(f"`{name}` is an object, and can only equal a whole `{{key: value}}`.")
            return None
        return as_json(value.node)
    if name == "kind":
        return value.choice(_KINDS, "a kind of request")
    if name == "decision":
        return value.choice(_DECISIONS, "a decision")
    if name in _FLAGS:
        return value.flag(True)
    if name == "risk":
        return str(read_risk(value))
    return value.text()


def _warn_if_unknown(name: str, value: Value, config: Config) -> None:
    if name == "rule":
        what, known = "one of the config's `rules`", [rule.name for rule in config.rules]
    elif name == "route":
        what, known = "one of the config's `routes`", list(config.routes)
    elif name == "responder":
        what, known = "a way to answer", list(_RESPONDERS)
    elif name in ("respondedBy", "commentedBy") and ":" not in value.text():
        # Machines and guests have a prefix.
        what, known = "one of the config's `people`", [person.name for person in config.people]
    elif name == "askedBy" and _is_meant_as_a_key(value.text()):
        keys = [f"key:{key.name}" for key in config.keys if key.asks]
        what, known = "an asking key", keys if config.keys else ["key:local"]
    else:
        return
    if value.text() not in known:
        advice = suggest(value.text(), known)
        value.warn(f"This can never match. {value.shown} is not {what}. {advice}")


def _is_meant_as_a_key(asker: str) -> bool:
    return asker.startswith("key:") or ":" not in asker


def _contradictions(tests: Filter, event: EventName, config: Config) -> Iterator[tuple[str, str]]:
    """Each field that the event or another field rules out, with the reason."""
    kinds, decisions = set(tests.get("kind", _KINDS)), set(tests.get("decision", _DECISIONS))
    if "responder" in tests and event not in _EVENTS_ONCE_CLOSED:
        yield "responder", f"A request has no responder yet at {event}. Use {EventName.RESPONDED}."
    if CALL_NAME in tests and kinds.isdisjoint(_KINDS_WITH_A_CALL):
        yield CALL_NAME, "Only an approval has a call. Add `approval` to `kind`."
    if decisions.issubset(_APPROVALS) and kinds.isdisjoint(_KINDS_THAT_ARE_APPROVED):
        yield "decision", "A request of that `kind` is never approved."
    if event is EventName.RESULT and CLAIMABLE_KIND not in kinds:
        yield "kind", f"Only an approval gets a result. Use {EventName.RESPONDED}."
    if event is EventName.RESULT and decisions.isdisjoint(_APPROVALS):
        yield "decision", f"Only approved work gets a result. Use {EventName.RESPONDED}."
    for rule in filter(None, map(config.rule, tests.get("rule", ()))):
        if reason := _ruled_out_by(rule, tests, event):
            yield "rule", f"The rule `{rule.name}` {reason}"


def _ruled_out_by(rule: OperatorRule, tests: Filter, event: EventName) -> str | None:
    if rule.deny:
        if event is not EventName.RESPONDED:
            return f"denies at once, so there is no {event}. Use {EventName.RESPONDED}."
        if Verdict.DENIED not in tests.get("decision", _DECISIONS):
            return "denies, so the `decision` is always `denied`."
    # A grant request keeps its usual route, if the rule names no owner.
    sets_the_route = rule.tiers and "grant_request" not in tests.get("kind", ())
    if sets_the_route and "route" in tests and rule.route not in tests["route"]:
        given = f"the route `{rule.route}`" if rule.route else "its own `to`, and no route"
        return f"gives {given}. Remove `route`."
    risks = map(Risk, tests.get("risk", Risk))
    if rule.risk and all(risk.rank < rule.risk.rank for risk in risks):
        return f"makes the `risk` at least `{rule.risk}`."
    return None
