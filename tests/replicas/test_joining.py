"""Who may serve a database beside the others."""

import asyncio

import psycopg
import pytest

from gateway.infra.db.postgres import PostgresStore
from gateway.infra.db.statements import SERVING
from gateway.model.errors import StartupError
from tests.support.replicas import share_key, start_all
from tests.support.waiting import until


@pytest.fixture
def shared_database(postgres):
    return postgres.new_database(migrated=False)


async def test_several_can_migrate_an_empty_database_at_once(shared_database, new_replicas):
    stores = await asyncio.gather(
        *(asyncio.to_thread(PostgresStore, shared_database) for _ in range(3))
    )
    for store in stores:
        store.close()

    (replica,) = await start_all(new_replicas(count=1))
    assert (await replica.approved())["requestStatus"] == "answered"


async def test_the_format_is_not_changed_under_an_older_replica(shared_database, new_replicas):
    (newer,) = new_replicas(count=1)
    with psycopg.connect(shared_database, autocommit=True) as older:
        older.execute("SELECT pg_advisory_lock_shared(%s)", [SERVING])

        with pytest.raises(StartupError, match="Stop every older replica"):
            await newer.start()

        assert older.execute("SELECT to_regclass('requests')").fetchone() == (None,)
    await newer.start()


async def test_a_replica_with_another_encryption_key_is_refused_with_the_cause(new_replicas):
    first, second = new_replicas(count=2)
    share_key(second, "x" * 40)
    await first.start()

    with pytest.raises(StartupError, match="All replicas need the same key"):
        await second.start()
    with pytest.raises(StartupError, match="stop them all first"):
        await second.start(new_key=True)

    share_key(second)
    await second.start()
    assert (await second.approve(await first.approval())).status_code == 200


async def test_with_no_key_set_the_first_says_how_to_share_the_one_it_made(
    shared_database, new_gateway, caplog
):
    first, second = new_gateway(database=shared_database), new_gateway(database=shared_database)
    await first.start()
    assert "set SAYSO_ENCRYPTION_KEY to that file's text" in caplog.text

    with pytest.raises(StartupError, match=r"key is missing.*All replicas need the same key"):
        await second.start()

    assert not (second.folder / "data" / "encryption.key").exists()
    share_key(second, (first.folder / "data" / "encryption.key").read_text().strip())
    await second.start()


async def test_a_replica_that_was_away_while_the_key_changed_stays_out(relay, new_replicas, caplog):
    away, other = new_replicas(count=2)
    away.config["database"] = relay.url
    share_key(other, "x" * 40)
    await away.start()

    relay.cut()
    await other.start(new_key=True)
    relay.mend()

    await until(lambda: "has a new encryption key" in caplog.text)
    assert (await away.http.get("/readyz")).status_code == 503
