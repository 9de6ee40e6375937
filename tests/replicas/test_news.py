"""What one transaction tells the other replicas."""

from contextlib import ExitStack, closing

import psycopg

from gateway.services.signals import Signals
from gateway.store.postgres import PostgresStore
from tests.support.replicas import start_all, waiting_on
from tests.support.waiting import until


async def test_news_of_any_size_reaches_those_who_wait(shared_database):
    many = [f"request:{number:040}" for number in range(500)]
    with (
        closing(PostgresStore(shared_database)) as teller,
        closing(PostgresStore(shared_database)) as hearer,
    ):
        await teller.write(lambda tx: tx.facts.set_key_id("key"))
        signals = Signals()
        async with hearer.peers.joined("key", (), signals):
            with ExitStack() as stack:
                wanted = [stack.enter_context(signals.watching(topic)) for topic in many]
                other = stack.enter_context(signals.watching("other"))

                await teller.write(lambda tx: tx.news.tell(teller.peers.me, many, ()))
                await until(lambda: all(changed.is_set() for changed in wanted))
                assert not other.is_set()

                await teller.write(lambda tx: tx.news.tell(teller.peers.me, ["x" * 9000], ()))
                await until(other.is_set, "everyone to look again")


async def test_a_commit_whose_reply_was_lost_still_wakes_its_own_replica(new_replicas, monkeypatch):
    (replica,) = await start_all(new_replicas(count=1))
    row = await replica.approval()
    waiting = await waiting_on(replica, row)
    execute = psycopg.ClientCursor.execute

    def lose_the_reply(cursor, script):
        execute(cursor, script)
        cursor.connection.close()
        raise psycopg.OperationalError("server closed the connection unexpectedly")

    monkeypatch.setattr(psycopg.ClientCursor, "execute", lose_the_reply)

    assert (await replica.approve(row)).status_code == 503
    assert (await waiting).json()["requestStatus"] == "answered"
