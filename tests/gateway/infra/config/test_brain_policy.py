import json

import pytest

from gateway.infra.config.brain import read_policy
from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import ProblemsError, Report
from gateway.model.capabilities import Declaration
from gateway.model.risk import Risk
from tests.support.grants import write_policy


def read(tmp_path, content):
    path = tmp_path / "engine-capabilities.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    report = Report()
    return read_policy(SavedFile.read(path), report), report.problems


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_policy_loads_as_people_and_programs_save_it(tmp_path, encoding):
    declared = {"risk": "HIGH", "admin_only": True, "lifeHours": "0.5", "description": "Mail 📧"}
    text = json.dumps({"$comment": "Ours", "email:send": declared}, indent="\t")

    policy, problems = read(tmp_path, text.replace("\n", "\r\n").encode(encoding))

    assert problems == ()
    assert policy.of("email:send") == Declaration(
        risk=Risk.DANGEROUS, admin_only=True, life_hours=0.5, description="Mail 📧"
    )
    assert (policy.of("other").risk, policy.of("other").approval) == (Risk.RESTRICTED, True)


@pytest.mark.parametrize(
    ("second_line", "fix"),
    [
        ('"a:b": {"risk": "dangerus"}', "Did you mean `dangerous`"),
        ('"a:b": {"aproval": false}', "Did you mean `approval`"),
        ('"a:b": {"approval": "maybe"}', "neither true nor false"),
        ('"a:b": {"lifeHours": 0}', "above 0"),
        ('"a:b": "safe"', "pairs"),
        ('"a:b": {}, "a:b": {}', "line 2"),
        ('"a b": {}', "Rename it"),
        ('"loop:auto_accept": {"adminOnly": false}', "always admin-only"),
        ('"governance:write": {"approval": false}', "always needs a grant"),
        ('"a:b": {"risk": safe}', "not valid JSON"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(tmp_path, second_line, fix):
    _, (problem,) = read(tmp_path, f"{{\n{second_line}\n}}")

    assert (problem.is_error, problem.line) == (True, 2)
    assert fix in problem.message


async def test_a_mistake_stops_start_up(new_gateway):
    gateway = new_gateway()
    write_policy(gateway, ["email:send"])

    with pytest.raises(ProblemsError, match=r"engine-capabilities\.json:1: .*must be an object"):
        await gateway.start()
