"""A transaction is kept whole or not at all, whatever runs beside it."""

import asyncio
import threading
from contextlib import closing

import pytest
from sqlalchemy.exc import IntegrityError

from gateway.core.logic.seals import StoredStep
from gateway.core.sql.tables import Tables
from gateway.infra.cipher import Cipher
from gateway.infra.db.opening import open_store
from gateway.model import clock
from gateway.model.settings import Config


@pytest.fixture
def store(database, tmp_path):
    config = Config(data_dir=tmp_path, brain_dir=tmp_path, database=database)
    with closing(open_store(config, serving=True)) as store:
        yield store


async def test_a_failing_transaction_spoils_none_that_share_its_commit(store):
    def count(owner, then=lambda db: None):
        return store.write(lambda db: (Tables(db).pending_counts.move(owner, 1), then(db)))

    def break_a_constraint(db):
        step = StoredStep("hitl_missing", "requested", clock.now())
        Tables(db).timelines.append([step], Cipher(b"key").digest)

    # While the first waits, the rest queue up behind it.
    all_queued = threading.Event()
    writes = asyncio.gather(
        count("first", lambda db: all_queued.wait()),
        count("before"),
        count("raises", lambda db: 1 / 0),
        count("between"),
        count("violates", break_a_constraint),
        count("after"),
        return_exceptions=True,
    )
    asyncio.get_running_loop().call_soon(all_queued.set)
    results = await writes

    assert [type(result) for result in results[2::2]] == [ZeroDivisionError, IntegrityError]
    owners = ("first", "before", "raises", "between", "violates", "after")
    kept = await store.write(
        lambda db: [Tables(db).pending_counts.move(owner, 0) for owner in owners]
    )
    assert kept == [1, 1, 0, 1, 0, 1]
