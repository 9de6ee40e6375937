import pytest

from gateway.features.rules.tracing import Finding, try_rules
from gateway.infra.conditions import Facts
from gateway.model.routes import OperatorRule

FACTS = Facts(
    key="billing",
    role="default",
    agent="",
    kind="approval",
    title="Refund",
    operation="",
    call_name="refund",
    call_arguments={"eur": 400, "to": "x"},
    tags=("eu",),
    risk="moderate",
    metadata={},
)


def tried(*conditions):
    rules = [OperatorRule(f"rule-{n}", when) for n, when in enumerate(conditions)]
    return list(try_rules(rules, FACTS))


@pytest.mark.parametrize(
    ("when", "part", "values"),
    [
        ('key == "billing" && call.arguments.eur > 500', None, {"call.arguments.eur": 400}),
        ('call.arguments.usd > 1 && "us" in tags', '"us" in tags', {"tags": ["eu"]}),
        ('key != "" && title.contains("a \\" && key")', None, {"title": "Refund"}),
        ("key != r'\\d' // it's && so\n && agent != ''", "agent != ''", {"agent": ""}),
        ('key != "" && (role == "a" || role == "b" && true)', None, {"role": "default"}),
    ],
)
def test_a_rule_that_does_not_match_is_explained_by_its_false_part(when, part, values):
    (trial,) = tried(when)

    assert trial.finding is Finding.DOES_NOT_MATCH
    assert (trial.part, trial.values) == (part or when.partition(" && ")[2], values)


@pytest.mark.parametrize(
    "when", ['key == "a" && true || false', 'key == "a" && true ? true : false']
)
def test_no_one_part_is_blamed_if_the_others_could_make_up_for_it(when):
    assert tried(when)[0].part == when


def test_rules_are_tried_until_one_matches_or_cannot_be_evaluated():
    assert [it.finding for it in tried("false", "true", "true")] == ["does_not_match", "matches"]

    (trial,) = tried('key == "billing" && call.arguments.usd > 1', "true")

    assert trial.finding is Finding.CANNOT_BE_EVALUATED
    assert (trial.part, trial.cause) == ("call.arguments.usd > 1", "`usd` is missing")
    assert trial.values == {"call.arguments": {"eur": 400, "to": "x"}}
