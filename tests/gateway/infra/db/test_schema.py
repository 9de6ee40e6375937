"""Migrations, and who may open a database."""

from contextlib import contextmanager

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, text

from gateway.infra.db.schema import metadata
from gateway.model.errors import StartupError
from tests.support.queue import listed


@contextmanager
def connected(gateway):
    url = gateway.config["database"].replace("postgresql:", "postgresql+psycopg:")
    url = url or f"sqlite:///{gateway.folder}/data/sayso.db"
    with create_engine(url, poolclass=NullPool).begin() as db:
        yield db


async def test_the_migrations_build_exactly_the_schema(gateway_on_each_database):
    with connected(gateway_on_each_database) as db:
        differences = compare_metadata(MigrationContext.configure(db), metadata)

    # Only its migration can describe the index for searches.
    assert {(change, it.name[:12]) for change, it in differences} in (
        {("remove_table", "search_index")},
        {("remove_index", "search_index")},
    )


async def test_a_database_from_a_newer_version_is_refused_untouched(gateway_on_each_database):
    gateway = gateway_on_each_database
    await gateway.stop()
    with connected(gateway) as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(StartupError, match="Upgrade Sayso"):
        await gateway.start()

    with connected(gateway) as db:
        assert db.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


async def test_a_second_server_on_one_sqlite_file_is_refused_until_the_first_stops(new_gateway):
    first, second = new_gateway(), new_gateway()
    second.config["dataDir"] = str(first.folder / "data")
    row = await (await first.start()).approval()

    with pytest.raises(StartupError, match="Another gateway"):
        await second.start()

    await first.stop()
    assert (await (await second.start()).approve(row)).status_code == 200


async def test_a_user_who_may_not_create_the_trigram_extension_still_searches(
    postgres, new_gateway, caplog
):
    url = postgres.new_database(migrated=False)
    user = f"plain_{url.rpartition('/')[2]}"
    with psycopg.connect(url) as admin:
        admin.execute(f"CREATE USER {user}; GRANT ALL ON SCHEMA public TO {user}")
    gateway = await new_gateway(database=url.replace("sayso@", f"{user}@")).start()

    row = await gateway.approval("Feed the zebra?")

    assert await listed(gateway, q="zebra") == [row["hitlId"]]
    assert "searches have no index" in caplog.text
