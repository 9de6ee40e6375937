"""Mistakes in routes, and the manual's example."""

import re

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.problems import ProblemsError
from tests.support.manual import ROOT
from tests.support.routes import SECRET

BEFORE = """\
people: [{name: ada, owner: true, groups: [oncall]}, {name: bob, owner: true}]
keys:
  - {name: triage, token: 0123456789abcdef0123, supervisor: {}}
routes:
"""


@pytest.mark.parametrize(
    ("routes", "line", "key", "fix"),
    [
        ("  a: []", 5, "routes.a", "needs a tier"),
        ("  a:\n    - {timeout: 1m}", 6, "routes.a[0].to", "must name someone"),
        ("  a:\n    - {to: [owner]}", 6, "routes.a[0].to[0]", "Did you mean `owners`?"),
        ("  a:\n    - {to: ['group:oncal']}", 6, "routes.a[0].to[0]", "Did you mean `oncall`?"),
        ("  a:\n    - {to: ['key:triage']}", 6, "routes.a[0].to[0]", "no key 'triage'"),
        ("  a:\n    - {to: ['supervisor:*'], agree: 2}", 6, "routes.a[0].agree", "can never agree"),
        ("  a:\n    - {to: [owners], agree: most}", 6, "routes.a[0].agree", "first, all or"),
        (
            "  a:\n    - {to: [owners]}\n    - {to: [owners]}",
            6,
            "routes.a[0].timeout",
            "timeout: 10m",
        ),
        ("  a:\n    - {to: [owners], timeout: 30}", 6, "routes.a[0].timeout", "Give it a unit"),
        ("  a:\n    - {to: [owners], people: true}", 6, "routes.a[0].people", "Only a webhook"),
        ("  a:\n    - {to: [owners], chat: ops}", 6, "routes.a[0].chat", "is not a chat"),
    ],
)
def test_an_invalid_route_stops_start_up_with_its_line_and_fix(tmp_path, routes, line, key, fix):
    path = tmp_path / "config.yaml"
    path.write_text(BEFORE + routes)

    with pytest.raises(ProblemsError) as raised:
        LoadedConfig.load(path)

    (problem,) = raised.value.problems
    assert (problem.file, problem.line, problem.key) == (path, line, key)
    assert fix in str(problem)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ("supervisor: {parent: k}", "is not another supervisor key"),
        ("supervisor: {runs: }", "List the runs"),
        ("supervisor: ", "Give its scope"),
        ("supervisor: {}, person: owner", "never asks"),
        ("routes: [nope]", "is not a route"),
    ],
)
def test_an_invalid_key_stops_start_up(tmp_path, settings, fix):
    path = tmp_path / "config.yaml"
    path.write_text(f"keys:\n  - {{name: k, token: 0123456789abcdef0123, {settings}}}")
    with pytest.raises(ProblemsError, match=fix):
        LoadedConfig.load(path)


async def test_the_manuals_routes_do_what_it_says(new_gateway):
    manual = (ROOT / "docs" / "how-to/routes.md").read_text()
    gateway = new_gateway()
    gateway.config_path.write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    tokens = {f"{name}_KEY": name * 10 for name in ("CI", "TRIAGE", "LEAD")}

    ran = await gateway.cli(
        "route", "explain", "deploys", "--run", "deploy-7", TICKETS_SECRET=SECRET, **tokens
    )

    assert ran.out.splitlines()[2:] == [
        "Tier 0, at once, for 30 seconds",
        "  May decide: key:triage, key:lead, of whom 2 must agree, with confidence 0.8 or more",
        "",
        "Tier 1, after 30 seconds at the latest, for 10 minutes",
        "  May decide: webhook:tickets",
        "",
        "Tier 2, after 10 minutes and 30 seconds at the latest, for 1 hour",
        "  People: cleo",
        "  Card: the inbox",
        "",
        "Tier 3, after 1 hour, 10 minutes and 30 seconds at the latest",
        "  People: ada, bob",
        "  Card: the inbox",
        "",
        "If it is blocking, it expires 7 days after it was opened.",
    ], ran.err
