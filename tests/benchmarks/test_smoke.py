"""The benchmarks still run. Their figures are never checked here."""

import asyncio
import re

from benchmarks import history
from benchmarks.command import main
from benchmarks.comparison import Comparison
from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.features.queue.logic import parse_query
from gateway.features.queue.service import read_page
from gateway.features.restore.sql import Restored
from gateway.model.actors import API, PersonActor

BRIEFLY = ["--rounds=1", "--seconds=0.01", "--clients=2", "--calls=1"]


def test_the_chosen_benchmarks_print_one_table(tmp_path, capsys):
    code = main(["floor", "press", *BRIEFLY, f"--folder={tmp_path}"])

    printed = capsys.readouterr().out
    assert re.findall(r"^\| (.+?) \| [\d.,]+ \| [\d.,]+ \(the floor", printed, re.MULTILINE) == [
        "SQLite: cycles/s, 2 bare sockets",
        "SQLite: server CPU for a cycle, ms",
        "SQLite: cycles/s, 2 httpx clients",
        "answer to waiter awake, ms",
        "Telegram press to waiter awake, ms",
    ]
    assert code == ("**missed**" in printed)
    assert not list(tmp_path.glob(".benchmark-*"))


def test_a_create_is_measured_under_many_rules(tmp_path, capsys):
    main(["rules", *BRIEFLY, f"--folder={tmp_path}"])

    assert capsys.readouterr().out.count("| create with 200 rules and 1,000 people") == 2


def test_a_passed_call_is_measured(tmp_path, capsys):
    main(["gate", *BRIEFLY, f"--folder={tmp_path}"])

    assert "| a call that a gate passes, CPU ms |" in capsys.readouterr().out


def test_a_flood_is_measured(tmp_path, capsys):
    main(["flood", *BRIEFLY, "--flood=30", f"--folder={tmp_path}"])

    assert "| 30 cards from one key: another's is posted after, s |" in capsys.readouterr().out


def test_a_row_says_when_its_target_is_missed():
    row = Comparison("cycles/s", [1000, 2000, 9000], [900], at_least=0.5, beside="the floor")

    assert str(row) == "| cycles/s | 900 | 2,000 (the floor) | 0.45 | at least 0.5: **missed** |"


def test_a_seeded_history_is_one_that_the_gateway_reads(tmp_path):
    loaded = LoadedConfig.load(history.deploy(tmp_path, total=40, pending=5))
    owner = PersonActor(loaded.config.primary_owner, API)

    async def statuses():
        async with assembled(loaded) as components:
            page = await read_page(components.ctx, owner, parse_query([("facets", "true")]))
            assert not await components.ctx.read(lambda tables: Restored(tables.db).is_backup())
            return page.facets["status"]

    counts = asyncio.run(statuses())
    assert (counts["pending"], sum(counts.values())) == (5, 40)
