"""Behind the real PgBouncer, a gateway works in session mode, and refuses any other at once."""

import asyncio
import os
import shutil
import socket
from contextlib import asynccontextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from gateway.infra.db.postgres_pipeline import Pipeline
from gateway.model.errors import StartupError
from tests.support.doctor import doctor
from tests.support.gateway import free_port
from tests.support.programs import missing
from tests.support.waiting import until


@asynccontextmanager
async def pooled(database, folder, **settings):
    """Gives the URL of the same database, through a PgBouncer."""
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    url, port = make_url(database), free_port()
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
    lines = [
        "[databases]",
        f"{url.database} = host=127.0.0.1 port={url.port} user={url.username}",
        "[pgbouncer]",
        "auth_type = any",
        *(f"{name} = {value}" for name, value in settings.items()),
    ]
    (folder / "pgbouncer.ini").write_text("\n".join(lines))
    as_user = ["--user=nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
    process = await asyncio.create_subprocess_exec(
        program or missing("PgBouncer", "pgbouncer"), "-q", *as_user, folder / "pgbouncer.ini"
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        await until(is_listening, "PgBouncer")
        yield str(url.set(port=port))
    finally:
        process.kill()
        await process.wait()


@pytest.mark.parametrize(
    "settings",
    [
        {"pool_mode": "transaction"},
        {"pool_mode": "transaction", "server_round_robin": 1, "min_pool_size": 2},
    ],
)
async def test_a_pooler_that_shares_sessions_is_named_at_start_and_by_doctor(
    postgres, new_gateway, tmp_path, settings
):
    async with pooled(postgres.new_database(), tmp_path, **settings) as url:
        gateway = new_gateway(database=url)

        with pytest.raises(StartupError, match="PgBouncer"):
            await gateway.start()
        assert "PgBouncer" in (await doctor(gateway)).failure("database")


async def test_session_mode_works(postgres, new_gateway, tmp_path):
    async with pooled(postgres.new_database(), tmp_path, pool_mode="session") as url:
        gateway = await new_gateway(database=url).start()

        rows = await asyncio.gather(*(gateway.approved() for _ in range(20)))

        assert all([(await gateway.read(row))["approved"] for row in rows])
        await gateway.stop()


async def test_even_in_a_shared_session_values_reach_only_their_own_statement(postgres, tmp_path):
    async with pooled(postgres.new_database(), tmp_path, pool_mode="transaction") as url:
        with (
            psycopg.connect(url, autocommit=True) as one,
            psycopg.connect(url, autocommit=True) as other,
        ):
            adding, doubling = Pipeline(one), Pipeline(other)

            assert adding.run("SELECT $1::int + 1", [10])[0] == [(11,)]
            assert doubling.run("SELECT $1::int * 2", [10])[0] == [(20,)]
