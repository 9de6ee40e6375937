"""On PostgreSQL, statements are held back and sent together. No caller can tell."""

import asyncio
import threading
from contextlib import closing

import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

from gateway.core.sql.tables import Tables
from gateway.infra.db.postgres import PostgresStore


async def test_a_limit_holds_though_its_room_is_used_up_before_the_commit(postgres):
    has_room, is_full = threading.Event(), threading.Event()

    def add_slowly(db):
        fits = Tables(db).pending_counts.add_one("ci", most=1000)
        has_room.set()
        is_full.wait()
        return fits

    with closing(PostgresStore(postgres.new_database())) as store:
        slow = asyncio.create_task(store.write(add_slowly))
        await asyncio.to_thread(has_room.wait)
        try:
            await store.write(lambda db: Tables(db).pending_counts.move("ci", 1000))
        finally:
            is_full.set()

        assert await slow is False


async def test_held_back_statements_are_kept_in_order_or_not_at_all(postgres):
    url = postgres.new_database()
    owners = [f"'; {number} $1 %s é" for number in range(300)]  # more than one batch holds

    def count_down(db, last_change):
        for owner in owners:
            Tables(db).pending_counts.remove_one(owner)
        return Tables(db).pending_counts.move(owners[-1], last_change)

    def change_its_mind(db):
        Tables(db).pending_counts.remove_one("never sent")
        raise KeyError

    with closing(PostgresStore(url)) as store, psycopg.connect(url, autocommit=True) as db:
        with pytest.raises(DBAPIError, match="out of range"):
            await store.write(lambda db: count_down(db, -(2**31)))
        with pytest.raises(KeyError):
            await store.write(change_its_mind)
        assert await store.write(lambda db: count_down(db, 5)) == 4

        kept = dict(db.execute("SELECT owner, pending FROM pending_counts"))
        assert kept == {**dict.fromkeys(owners, -1), owners[-1]: 4}
