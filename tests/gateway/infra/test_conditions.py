"""Conditions mean the same however a value is spelt, and never fail silently."""

import subprocess
import sys

import pytest

from gateway.infra.conditions import (
    EvaluationError,
    ExpressionError,
    Facts,
    check_condition,
    first_that_holds,
    holds,
)


def facts(**arguments):
    return Facts("ci", "", "", "approval", "Go?", "", "pay", arguments, ("a",), "safe", {})


@pytest.mark.parametrize(
    ("condition", "eur"),
    [
        *(("call.arguments.eur > 500", eur) for eur in (501, 500.5, 2**63, 10**30, 1e300)),
        ("call.arguments.eur * 100 == 500000", 5000.0),
        ("double(call.arguments.eur) > 500.0", "5000"),
        ("double(call.arguments.eur) * 1.1 > 500.0", 500),
        ('call.arguments.eur == "double(1)" // double(2)', "double(1)"),
        ('call.arguments.eur[0].sql.contains("DROP")', [{"sql": "a\0\ud800DROP"}]),
        ('call.arguments.eur.lowerAscii() == "all"', "ALL"),
    ],
)
def test_no_spelling_of_a_value_slips_past(condition, eur):
    check_condition(condition)
    assert holds(condition, facts(eur=eur))


@pytest.mark.parametrize(
    ("condition", "eur", "cause"),
    [
        ("call.arguments.eur > 500", "hunter2", "`>` cannot take string and int"),
        ("call.arguments.eur > 500", float("nan"), "`>` cannot take null and int"),
        ("double(call.arguments.eur) > 500.0", "NaN", "not of the type"),
        ("double(call.arguments.eur) > 500.0", "hunter2", "not of the type"),
        ("call.arguments.usd > 500", 1, "`usd` is missing"),
        ("metadata[call.arguments.eur] == 1", "hunter2", "a value is missing"),
        ("call.arguments.eur", "hunter2", "neither true nor false"),
        ("call.arguments.eur.exists(it, it > 5)", [1] * 20_000, "10,000 items"),
    ],
)
def test_what_cannot_be_evaluated_is_never_passed_over_or_quoted(condition, eur, cause):
    conditions = (*["false"] * 25, condition, "true")
    with pytest.raises(EvaluationError, match=cause) as raised:
        first_that_holds(conditions, facts(eur=eur))
    assert raised.value.position == 25
    assert "hunter2" not in str(raised.value)


def test_the_first_that_holds_wins_wherever_it_is_and_whatever_follows():
    deep = "(" * 28 + "call.arguments.n == 30" + ")" * 28
    conditions = [f"call.arguments.n == {n} // a comment" for n in range(45)]
    conditions[30] = deep
    conditions = (*conditions, "call.arguments.n < 45 && metadata.missing")
    assert [first_that_holds(conditions, facts(n=n)) for n in range(46)] == [*range(45), None]


@pytest.mark.parametrize(
    ("condition", "line", "column", "message"),
    [
        ('key == "ci" &&\n  call.nme == "a"', 2, 7, "Did you mean `call.name`?"),
        ("key == billing", 1, 8, "Quote it if it is text"),
        ('key = "ci"', 1, 5, "Syntax error"),
        ('key == "ci" &&\n  title == \u201ca\u201d', 2, 12, "curly quote"),
        ('title.has("a")', 1, 10, "no function `has`"),
        ('title.matches("(")', 1, 15, "invalid regular expression"),
        ("double(metadata.eur) > 5", 1, 22, "`500.0`"),
        ("title", 1, 1, "must give true or false"),
        ("true || " * 600 + "true", 1, 1, "the limit is 4,000"),
    ],
)
def test_a_mistake_has_its_line_and_column(condition, line, column, message):
    with pytest.raises(ExpressionError) as raised:
        check_condition(condition)
    assert (raised.value.line, raised.value.column) == (line, column)
    assert message in raised.value.message


def test_a_config_with_no_rules_does_not_load_the_library(tmp_path):
    (tmp_path / "config.yaml").write_text("people: [{name: ada, owner: true}]")
    script = (
        "import sys, pathlib; from gateway.app.loaded_config import LoadedConfig;"
        "LoadedConfig.load(pathlib.Path(sys.argv[1])); sys.exit('cel_expr_python' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "config.yaml"], check=True)
