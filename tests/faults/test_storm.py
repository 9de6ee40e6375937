"""The short form of the fault test, and proof that it can fail. `make faults` is the long form."""

import sys
from collections import Counter
from importlib.util import find_spec

import pytest

from tests.faults.storm.audit import Promise
from tests.faults.storm.launcher import PRELOADED
from tests.faults.storm.plan import Fault, Plan
from tests.faults.storm.report import Count, Report, table
from tests.faults.storm.run import run_storm
from tests.support.postgres import Postgres

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's prlimit")

SHORT = {"seed": 1, "requests": 40, "kills": 3, "outages": 1, "longest_outage": 0.2, "at_once": 12}


@pytest.fixture
def own_postgres():
    """The storm crashes it, and recovery would take long on one that has many databases."""
    server = Postgres()
    server.start()
    yield server
    server.remove()


async def test_nothing_acknowledged_is_lost_in_a_storm_on_sqlite(tmp_path):
    report = await run_storm(Plan(**SHORT), tmp_path)

    assert not report.failures(), table({"SQLite": report})


async def test_nothing_acknowledged_is_lost_in_a_storm_on_postgres(tmp_path, own_postgres):
    report = await run_storm(Plan(**SHORT, replicas=2), tmp_path, own_postgres)

    assert not report.failures(), table({"PostgreSQL": report})


@pytest.mark.parametrize(
    ("sabotage", "broken"),
    [
        ("acknowledge_first", {Promise.ANSWER_KEPT}),
        ("drop_follow_ups", {Promise.CARD_TRUE, Promise.HOOK_FIRED}),
        ("keep_nothing", {Promise.REQUEST_KEPT}),
        ("rewrite_history", {Promise.RECORD_INTACT}),
    ],
)
async def test_a_gateway_that_is_not_durable_is_caught(tmp_path, sabotage, broken):
    plan = Plan(seed=1, requests=4, kills=0, outages=0, sabotage=sabotage)

    report = await run_storm(plan, tmp_path)

    assert set(report.broken) == broken
    assert report.failures()


@pytest.mark.parametrize(
    ("sabotage", "broken"),
    [("claim_afterwards", Promise.RUNS_ONCE), ("call_unasked", Promise.RUNS_APPROVED)],
)
async def test_a_gate_that_runs_a_tool_twice_or_unapproved_is_caught(tmp_path, sabotage, broken):
    plan = Plan(seed=1, requests=1, kills=1, outages=0, sabotage=sabotage)

    report = await run_storm(plan, tmp_path)

    assert broken in report.broken
    assert Promise.GOES_ON not in report.broken


def test_a_run_that_was_milder_than_its_plan_fails():
    plan = Plan(seed=1, requests=10, kills=5, outages=1)
    tally, counts = Counter({Fault.KILL: 4}), Counter({Count.REQUESTS: 9})

    report = Report(plan, [Fault.KILL, Fault.DISK_FULL], tally, counts, broken={}, seconds=1)

    assert report.failures() == [
        "`kill -9`s: 4 of 5 planned",
        "Spells of failing writes: 0 of 1 planned",
        "Requests: 9 of 10 planned",
    ]


def test_every_preloaded_module_exists():
    """The fork server skips a name that it cannot import, and every start would be slower."""
    assert [name for name in PRELOADED if not find_spec(name)] == []
