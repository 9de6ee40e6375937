"""`sayso backup`, and restoring as the manual says."""

import asyncio
import json
import re
import sqlite3
import stat
from contextlib import closing

import pytest

from sayso.cli import main
from tests.support.manual import ROOT
from tests.support.secrets import SECRET, ask_secret, fetch, give_secret


@pytest.fixture
def back_up(capsys):
    """Runs the command in this process, and gives its exit code and all that it printed."""

    def run(gateway, target):
        code = main(["backup", str(target), "--config", str(gateway.config_path)])
        return code, "".join(capsys.readouterr())

    return run


async def restore(gateway):
    section = (ROOT / "docs" / "how-to/upgrades.md").read_text().partition("## Restoring")[2]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    shell = await asyncio.create_subprocess_exec("sh", "-ec", script, cwd=gateway.folder)
    assert await shell.wait() == 0


async def test_a_backup_taken_under_load_restores_all_that_came_before(new_gateway):
    gateway = new_gateway()
    gateway.config["dataDir"] = ".sayso"
    await gateway.start()
    ref = await give_secret(gateway, await ask_secret(gateway))
    approved = await gateway.approved(operation="./deploy.sh")
    waiting = await gateway.approval()
    backups = gateway.folder / "backups"
    backups.mkdir()
    (backups / "encryption.key").write_text((gateway.folder / ".sayso/encryption.key").read_text())

    backing_up = asyncio.create_task(gateway.cli("backup", str(backups / "sayso.db"), "--json"))
    while not backing_up.done():
        await gateway.approval("Meanwhile?")
        await asyncio.wait([backing_up], timeout=0.05)
    too_late = await gateway.approval("Too late?")
    await gateway.stop()
    await restore(gateway)
    await gateway.start()

    told = json.loads(backing_up.result().out)
    assert told["encryptionKeyIn"].endswith(".sayso/encryption.key")
    assert stat.S_IMODE((backups / "sayso.db").stat().st_mode) == 0o600
    assert sorted(path.name for path in backups.iterdir()) == ["encryption.key", "sayso.db"]
    assert (await fetch(gateway, ref)).json() == {"value": SECRET}
    assert (await gateway.read(approved))["claim"]["state"] == "voided"
    assert (await gateway.approve(waiting)).status_code == 200
    assert (await gateway.approve(too_late)).status_code == 404


def test_a_backup_replaces_nothing_migrates_nothing_and_leaves_no_half(unstarted, back_up):
    database, target = unstarted.folder / "data" / "sayso.db", unstarted.folder / "a?b #1.db"
    assert "sees no database" in back_up(unstarted, target)[1]
    database.parent.mkdir()
    database.write_text("Not a database. " * 100)
    assert "not a database" in back_up(unstarted, target)[1]
    assert [path for path in unstarted.folder.glob("*") if "b" in path.name[1:]] == []

    database.unlink()
    with closing(sqlite3.connect(database)) as db:
        db.execute("CREATE TABLE of_another_version (x)")
    assert back_up(unstarted, target)[0] == 0
    with closing(sqlite3.connect(target)) as db:
        assert db.execute("SELECT name FROM sqlite_master").fetchall() == [("of_another_version",)]

    for taken in (target, database):
        before = taken.read_bytes()
        code, said = back_up(unstarted, taken)
        assert (code, "exists" in said, taken.read_bytes()) == (1, True, before)
    assert "No such file" in back_up(unstarted, unstarted.folder / "missing" / "copy.db")[1]


def test_on_postgresql_it_names_the_tool_to_use(unstarted, back_up):
    unstarted.config["database"] = "postgresql://sayso:hunter2hunter2@127.0.0.1:1/sayso"
    unstarted.write_config()

    code, said = back_up(unstarted, unstarted.folder / "copy.db")

    assert (code, "pg_dump" in said, "hunter2" in said) == (1, True, False)


@pytest.fixture
def unstarted(new_gateway):
    gateway = new_gateway()
    gateway.write_config()
    return gateway
