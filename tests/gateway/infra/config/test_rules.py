"""Mistakes in rules, their examples, and warnings of what can never approve."""

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.problems import ProblemsError

BEFORE = """\
people: [{name: ada, owner: true}, {name: cleo, groups: [finance]}]
rules:
  - {name: first, when: 'title == "No"', deny: Never.}
  - name: big
"""
BIG = "when: call.arguments.eur > 500\nto: [group:finance]\n"
KEYS = "keys: [{name: billing, token: billing-0123456789abcdef}]"


def problems_of(tmp_path, rule, after=""):
    path = tmp_path / "config.yaml"
    path.write_text(BEFORE + "".join(f"    {line}\n" for line in rule.splitlines()) + after)
    try:
        return LoadedConfig.load(path).problems
    except ProblemsError as error:
        return error.problems


@pytest.mark.parametrize(
    ("rule", "line", "fix"),
    [
        ("when: kye == 'a'\nrisk: high", 5, "line 1, column 1 of the condition"),
        ("when: |\n  true &&\n  1 +\nrisk: high", 5, "line 2, column 4 of the condition"),
        ('when: "production" in tags\nrisk: high', 5, "in single quotes"),
        ("risk: high", 4, "Write a condition"),
        ("when: 'true'\ndeny: false", 6, "takes the reason"),
        ("when: 'true'\ndeny:", 6, "takes the reason"),
        ("when: 'true'\ndeny: No way.\nto: [owners]", 7, "asks nobody"),
        ("when: 'true'\nto: []", 6, "must name someone"),
        ("when: 'true'\nto: [group:finanse]", 6, "Did you mean `finance`?"),
        ("when: 'true'\nrisk: high\nroute:", 7, "is empty"),
        (BIG + "approvalsNeeded: ${UNSET:-}", 7, "is empty"),
        (BIG + "risk:", 7, "is empty"),
        (BIG + "keep:", 7, "is empty"),
        (BIG + "keep: 400", 7, "Give it a unit"),
        (BIG + "keep: 6m", 7, "less than a day"),
        ("when: 'true'\nroute: nope", 6, "is not one of `routes`"),
        ("when: 'true'\nrisk: high\nchat: ops", 7, "goes with `to`"),
        (BIG + "approve: true", 7, "unknown"),
        (BIG + "examples: [{call: {arguments: {eur: 500}}}]", 7, "but no rule does"),
        (BIG + "examples: [{title: 'No'}]", 7, "but the rule first does"),
        (BIG + "examples: [{call: {arguments: {eur: '900'}}}]", 7, "cannot take string and int"),
        (BIG + "examples: [{call: {arguments: {eur: 900}}, matches: no}]", 7, "`matches: false`"),
    ],
)
def test_a_mistake_in_a_rule_is_an_error_with_its_line_and_fix(tmp_path, rule, line, fix):
    (problem,) = problems_of(tmp_path, rule)
    assert (problem.is_error, problem.line) == (True, line)
    assert fix in problem.message


def test_examples_that_hold_pass(tmp_path):
    examples = "[{call: {arguments: {eur: 500.5}}}, {title: 'No', matches: false}]"
    assert problems_of(tmp_path, f"{BIG}examples: {examples}") == ()


@pytest.mark.parametrize(
    ("rule", "after", "warning"),
    [
        (
            BIG + "approvalsNeeded: 2",
            "",
            "needs 2 people and asks 1. Add 1 person to group:finance",
        ),
        ("when: 'true'\napprovalsNeeded: 3", "", "Add 2 owners, or give the rule a `to`"),
        (BIG, "routes: {a: [{to: [group:finance]}]}", "or add a rule with `route: a`"),
        (BIG, "routes: {a: [{to: [owners], approvalsNeeded: 2}]}", "needs 2 owners and asks 1"),
        ('when: title == "No"\nrisk: high', "", "never applies, as first comes first"),
        ("when: 'true'", "", "no rule approves"),
        ('when: key == "biling"\nrisk: high', KEYS, "Did you mean `billing`?"),
        ("when: risk != 'high'\nrisk: high", "", "`risk` is never `high`"),
    ],
)
def test_what_can_never_approve_loads_with_a_warning(tmp_path, rule, after, warning):
    (problem,) = problems_of(tmp_path, rule, after)
    assert not problem.is_error
    assert warning in problem.message


def test_what_only_looks_like_an_unknown_key_gets_no_warning(tmp_path):
    when = """key == "hook:a" || metadata.key == "a" || title == 'key == "a"'"""
    when += ' || key == "bil" + role'
    assert problems_of(tmp_path, f"when: {when}\nrisk: high", KEYS) == ()


def test_a_route_that_a_rule_names_needs_no_owner(tmp_path):
    routes = "routes: {a: [{to: [group:finance]}]}"
    assert problems_of(tmp_path, "when: 'true'\nroute: a", routes) == ()
