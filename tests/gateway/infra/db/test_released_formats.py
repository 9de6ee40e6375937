"""What an earlier version stored still opens, whole.

`formats/` holds a dump of each released format, and the rows that its version gave for it. Never
edit one, or the migration that made it: add a migration, and a new pair of files, with no deadline
that will come.
"""

import json
import sqlite3
from contextlib import ExitStack, closing

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.infra.db.sqlite import lock_for_serving
from gateway.model.errors import StartupError
from tests.support.formats import FORMATS, load_dump
from tests.support.hooks import written
from tests.support.queue import listed
from tests.support.turns import add_role


def holds(now, then):
    """Later versions may add fields, but not change or drop any."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


async def test_a_refusal_leaves_it_fit_for_the_version_that_wrote_it(new_gateway):
    gateway = new_gateway()
    data = load_dump(FORMATS[0], gateway)
    (data / "encryption.key").unlink()

    with pytest.raises(StartupError, match="key is missing"):
        await gateway.start()
    with ExitStack() as older_gateway:
        lock_for_serving(data / "sayso.db", older_gateway)
        with pytest.raises(StartupError, match="an older one is still serving"):
            async with assembled(LoadedConfig.load(gateway.config_path)):  # as `sayso login` does
                pass

    with closing(sqlite3.connect(data / "sayso.db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [(FORMATS[0].stem,)]


@pytest.mark.parametrize("dump", FORMATS, ids=lambda dump: dump.stem)
async def test_its_requests_read_the_same_and_can_be_carried_on(new_gateway, dump):
    gateway = new_gateway()
    load_dump(dump, gateway)
    await gateway.start()
    rows = json.loads(dump.with_suffix(".json").read_text())

    for then in rows:
        del then["bulkable"]  # not stored: it is what the rules of the day allow
        assert holds(await gateway.read(then), then), then["payload"]

    approved, half_approved = rows[:2]
    assert approved["hitlId"] in await listed(gateway, q="deploy.sh v2")
    assert (await gateway.claim(approved, "./deploy.sh v2")).status_code == 200
    second = await gateway.approve(half_approved, by="bob")
    assert second.json()["outcome"]["verdict"] == "approved"


async def test_a_session_that_was_left_waiting_resumes_with_its_history(new_gateway):
    gateway = new_gateway()
    dump = FORMATS[1]
    load_dump(dump, gateway)
    add_role(gateway, "planner", 'echo "$SAYSO_ANSWER $(cat "$SAYSO_HISTORY_FILE")" > resumed')
    await gateway.start()
    question = json.loads(dump.with_suffix(".json").read_text())[-1]

    await gateway.answer(question, {"answers": [{"selected": ["eu"]}]})

    resumed = " ".join(await written(gateway, "resumed"))
    assert resumed.startswith("eu ")
    assert "Plan the rollout." in resumed
