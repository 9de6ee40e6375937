"""Each check of files, commands and the database, against a set-up broken in that way."""

import fcntl
import os
import sqlite3
from contextlib import closing

import pytest

from gateway.model.jobs import JobKind
from sayso.cli import main
from tests.support.doctor import doctor
from tests.support.files import contents_of
from tests.support.gateway import free_port
from tests.support.permissions import as_an_ordinary_user
from tests.support.waiting import until


@pytest.fixture
async def stopped(gateway):
    await gateway.approval()
    await gateway.stop()
    return gateway


def database_of(gateway):
    return gateway.folder / "data" / "sayso.db"


def hook(gateway, name, run, *more):
    lines = ("---", "event: hitl:responded", f"run: [{run}]", *more, "---", "Done")
    gateway.write(f"{name}.hook.md", "\n".join(lines))


async def test_a_broken_config_is_named_and_the_rest_is_not_passed(new_gateway):
    gateway = new_gateway()
    gateway.config["timezon"] = "UTC"

    found = await doctor(gateway)

    assert "Did you mean `timezone`?" in found.failure("config")
    assert found.said("ok") == []


async def test_a_broken_brain_and_an_open_env_are_named_and_the_rest_is_checked(new_gateway):
    gateway = new_gateway()
    gateway.write("a.hook.md", "---\nevent: hitl:responded\nagent: {role: nobody}\n---\n")
    (gateway.folder / ".env").touch()
    (gateway.folder / ".env").chmod(0o644)

    found = await doctor(gateway)

    assert "a.hook.md:3: `agent.role`: 'nobody' is not a role. Use" in found.failure("brain")
    assert "chmod 600" in found.said("warning", "config")[0]
    assert found.said("ok", "database")


async def test_commands_that_could_not_start_are_named_and_none_is_run(new_gateway):
    gateway = new_gateway()
    hook(gateway, "fine", f"touch, {gateway.folder}/ran")
    hook(gateway, "gone", "./gone.sh")
    hook(gateway, "plain", "./plain.sh")
    hook(gateway, "windows", "./windows.sh")
    gateway.write("plain.sh", "#!/bin/sh\n")
    gateway.write("windows.sh", "#!/bin/sh\r\n").chmod(0o755)
    gateway.write("roles/role-lost.md", "---\nrun: [cat]\nenv: {PATH: /nowhere}\n---\n")
    gateway.write("roles/role-away.md", "---\nrun: [cat]\nworkdir: nowhere\n---\n")
    gateway.write("roles/role-shut.md", "---\nrun: [cat]\nworkdir: ../shut\n---\n")
    gateway.write("roles/role-within.md", "---\nrun: [cat]\nworkdir: ../shut/in\n---\n")
    (gateway.folder / "shut").mkdir(0o600)
    gateway.config["defaultRun"] = ["no-such-agent"]

    found = await doctor(gateway)

    said = dict(each.split(": ", 1) for each in found.said("failure", "commands"))
    assert found.code == 1 and len(said) == 8
    assert "cannot enter" in said["role shut"] and "cannot enter" in said["role within"]
    assert "correct `workdir`" in said["role away"]
    assert "correct the path" in said["hook gone"]
    assert "chmod +x" in said["hook plain"]
    assert "correct the #! line" in said["hook windows"]
    assert "not on PATH" in said["role lost"]
    assert "not on PATH" in said["role default (defaultRun)"]
    assert not (gateway.folder / "ran").exists()


async def test_a_database_at_rest_is_read_and_not_touched(stopped):
    before = contents_of(stopped.folder)

    found = await doctor(stopped)

    assert found.code == 0
    assert found.said("ok", "stuck_work") == ["None, with 1 request open."]
    assert "sayso serve" in found.said("warning", "gateway")[0]
    assert contents_of(stopped.folder) == before


@pytest.mark.parametrize(
    ("format_", "status", "fix"),
    [("0001", "warning", "Back it up first"), ("9999", "failure", "Upgrade Sayso")],
)
async def test_another_format_is_named_and_not_migrated(stopped, format_, status, fix):
    with closing(sqlite3.connect(database_of(stopped))) as db, db:
        db.execute("UPDATE alembic_version SET version_num = ?", [format_])
    before = contents_of(stopped.folder)

    assert fix in (await doctor(stopped)).said(status, "database")[0]
    assert contents_of(stopped.folder) == before


async def test_a_wrong_key_a_lost_key_and_a_damaged_file_are_each_named(stopped):
    key = stopped.folder / "data" / "encryption.key"
    key.write_text("another key")
    assert "is not the one" in (await doctor(stopped)).failure("database")

    key.unlink()
    assert "key is missing" in (await doctor(stopped)).failure("database")
    assert not key.exists()

    whole = database_of(stopped).read_bytes()
    database_of(stopped).write_bytes(whole[:-4096] + b"\xff" * 4096)
    assert "restore a backup" in (await doctor(stopped)).failure("database")


async def test_a_data_folder_that_cannot_be_made_is_named(new_gateway):
    gateway = new_gateway()
    gateway.config["dataDir"] = "config.yaml/data"

    assert "dataDir" in (await doctor(gateway)).failure("database")


async def test_what_would_stop_the_gateway_in_its_data_folder_is_named(stopped):
    data = stopped.folder / "data"
    stopped.config["keys"] = []
    (data / "local.key").write_text("a key")
    for name, mode in (
        (".", 0o500),
        (".", 0o600),
        ("sayso.db", 0o400),
        ("sayso.lock", 0o400),
        ("local.key", 0o200),
        ("encryption.key", 0o200),
    ):
        (data / name).chmod(mode)
        said = (await doctor(stopped)).failure("database")
        assert str(data / name) in said and "the gateway's user" in said
        (data / name).chmod(0o700)
    assert (await doctor(stopped)).code == 0


async def test_a_data_folder_that_is_writable_but_another_users_is_named(new_gateway, monkeypatch):
    gateway = new_gateway()
    (gateway.folder / "data").mkdir()
    monkeypatch.setattr("os.geteuid", lambda: os.getuid() + 1)

    assert "belongs to another user" in (await doctor(gateway)).failure("database")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("shut/config.yaml", "Permission denied. Check its owner and permissions"),
        ("~no-such-user/config.yaml", "There is no such file. Correct --config"),
    ],
)
def test_a_config_out_of_reach_is_named(tmp_path, monkeypatch, capsys, config, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shut").mkdir(0o600)

    assert as_an_ordinary_user(main, ["doctor", "--config", config]) == 1

    assert said in capsys.readouterr().out


async def test_postgresql_is_not_set_up_and_its_password_is_not_shown(postgres, new_gateway):
    gateway = new_gateway(database=postgres.new_database(migrated=False))
    for _ in range(2):
        assert "will be set up" in (await doctor(gateway)).said("ok", "database")[0]

    gateway.config["database"] = f"postgresql://sayso:hush-hush@127.0.0.1:{free_port()}/sayso"
    found = await doctor(gateway)

    assert "Check that PostgreSQL is running" in found.failure("database")
    assert "hush-hush" not in found.out


async def test_another_gateway_on_the_port_is_not_taken_for_ours(gateway, new_gateway):
    ours = new_gateway()
    ours.config["server"] = gateway.config["server"]

    assert "change server.port" in (await doctor(ours)).failure("gateway")


async def test_stuck_work_is_named(telegram, new_gateway):
    gateway = new_gateway(telegram)
    hook(gateway, "once", "'false'", "attempts: 1")
    hook(gateway, "often", "'false'", "attempts: 20")
    await gateway.start()
    await gateway.approved()
    telegram.remove_bot(telegram.hitl_chat)
    refused = await gateway.approval(expiresInMs=600_000)
    await gateway.delivery(refused, "undeliverable")

    async def both_have_failed():
        jobs = await gateway.ctx.read(lambda tables: tables.outbox.failing([JobKind.HOOK], 9))
        return len(jobs) == 2

    await until(both_have_failed)
    found = await doctor(gateway)

    card, fire = found.said("failure", "stuck_work")
    assert refused["hitlId"] in card and "Add the bot to the chat again" in card
    assert "for once: false exited with status 1" in fire and "sayso hooks replay --all" in fire
    assert "Still retrying 1 hook job" in found.said("warning", "stuck_work")[0]

    await gateway.stop()
    with closing(sqlite3.connect(database_of(gateway))) as db, db:
        db.execute("UPDATE requests SET due_at = 0 WHERE id = ?", [refused["hitlId"]])
    found = await doctor(gateway)
    assert "1 passed deadline. Start it" in found.said("warning", "stuck_work")[-1]
    with database_of(gateway).with_suffix(".lock").open() as lock:  # as a gateway that hangs
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "late with 1 deadline" in (await doctor(gateway)).said("failure", "stuck_work")[-1]


async def test_a_reply_that_nothing_consumed_is_a_warning(gateway):
    row = await gateway.approval(blocking=False)
    await gateway.answer(row, {"customReply": "Make it shorter"})

    found = await doctor(gateway)

    assert found.code == 0
    assert f"sayso show {row['hitlId']}" in found.said("warning", "replies")[0]
    hook(gateway, "listen", "cat")
    assert (await doctor(gateway)).said("warning", "replies") == []
