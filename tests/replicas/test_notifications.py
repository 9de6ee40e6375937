"""What one transaction tells the other replicas."""

from contextlib import ExitStack, closing

import pytest

from gateway.core.signals import Signals
from gateway.core.sql.tables import Tables
from gateway.infra.db.notifications import notify_replicas
from gateway.infra.db.postgres import PostgresStore
from sayso import AsyncClient, GatewayUnreachableError
from tests.support.gateway import token_of
from tests.support.replicas import waiting_on
from tests.support.waiting import until


async def test_a_notification_of_any_size_reaches_those_who_wait(shared_database):
    many = [f"request:{number:040}" for number in range(500)]
    with (
        closing(PostgresStore(shared_database)) as teller,
        closing(PostgresStore(shared_database)) as hearer,
    ):
        await teller.write(lambda db: Tables(db).facts.set_key_id("key"))
        signals = Signals()
        async with hearer.replicas.joined("key", (), signals):
            with ExitStack() as stack:
                wanted = [stack.enter_context(signals.watching(topic)) for topic in many]
                other = stack.enter_context(signals.watching("other"))

                await teller.write(lambda db: notify_replicas(db, teller.replicas.me, many, ()))
                await until(lambda: all(changed.is_set() for changed in wanted))
                assert not other.is_set()

                await teller.write(
                    lambda db: notify_replicas(db, teller.replicas.me, ["x" * 9000], ())
                )
                await until(other.is_set, "everyone to look again")


async def test_a_commit_whose_reply_was_lost_wakes_waiters_and_is_not_repeated(relay, new_replicas):
    (replica,) = new_replicas(count=1)
    replica.config["database"] = relay.url
    await replica.start()
    row = await replica.approval()
    waiting = await waiting_on(replica, row)

    relay.lose_the_reply_to_a_commit()

    # The SDK repeats a call that the database turned away, but must not repeat this one.
    async with AsyncClient(replica.url, token_of("ada")) as client:
        with pytest.raises(GatewayUnreachableError, match="may have taken effect"):
            await client.answer(row["hitlId"], action_id="approve")
    assert (await waiting).json()["requestStatus"] == "answered"
