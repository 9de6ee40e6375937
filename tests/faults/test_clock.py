"""The machine's clock is set back an hour."""

from datetime import timedelta

import pytest
import time_machine

from gateway.core.outbox.retries import failing_jobs
from gateway.model import clock
from tests.support.hooks import add_hook, written
from tests.support.waiting import until


@pytest.mark.parametrize("while_stopped", [False, True])
async def test_deadlines_and_retries_go_on(new_gateway, database, while_stopped):
    gateway = new_gateway(database=database)
    add_hook(gateway, "deploys", sh="[ -e mended ] && cat >> fired")
    await gateway.start()
    await gateway.approved("Before?")
    await until(lambda: failing_jobs(gateway.ctx), "the hook to fail")
    if while_stopped:
        await gateway.stop()

    with time_machine.travel(clock.now() - timedelta(hours=1)):
        (gateway.folder / "mended").touch()
        if while_stopped:
            await gateway.start()
        row = await gateway.approval("After?", expiresInMs=1000)

        assert (await gateway.decided(row))["outcome"]["verdict"] == "expired"
        assert sorted(await written(gateway, "fired", 2)) == ["After?", "Before?"]
