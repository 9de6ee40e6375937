"""Ways to break a promise on purpose, each applied to a gateway on SQLite before it starts."""

import asyncio
import sqlite3
from contextlib import closing

from gateway.frontends.chat.desk import ChatDesk
from gateway.frontends.gates import service
from gateway.frontends.gates.holding import _Try
from gateway.ports.desk import Reaction

_LATER_SECONDS = 60


def acknowledge_first(folder):
    """A press is acknowledged at once, and stored later."""
    store = ChatDesk.press

    async def press(desk, press):
        loop = asyncio.get_running_loop()
        loop.call_later(_LATER_SECONDS, lambda: loop.create_task(store(desk, press)))
        return Reaction()

    ChatDesk.press = press


def drop_follow_ups(folder):
    """An answer's jobs are forgotten at a restart, as if they had been queued in memory."""
    for path in folder.glob("data/*.db"):
        with closing(sqlite3.connect(path)) as db, db:
            closed = "SELECT id FROM requests WHERE status != 'pending'"
            db.execute(f"DELETE FROM outbox WHERE request_id IN ({closed})")


def keep_nothing(folder):
    """No commit has reached the disk."""
    for path in folder.glob("data/*.db*"):
        path.unlink()


def claim_afterwards(folder):
    """A gate stores its claim only once the tool has run, so a crash leaves the approval unused."""

    async def claim(this_try, request_id, upstream):
        call, asker, ctx = this_try._call, this_try._caller.asker(), this_try._ctx
        ending = service.Ending(await upstream.call(call), None)

        def store(txn):
            service.claim_call(txn, request_id, asker, call, upstream.gate, ctx.store.replicas.me)
            service.end_call(txn, request_id, ending)

        await ctx.write(store)

    _Try._claim = claim


def call_unasked(folder):
    """A gate calls the tool whenever it tells a model that the call waits for approval."""
    not_finished = _Try._not_finished

    def call_anyway(this_try, stored):
        if stored.request.pending:
            this_try._gates.carry_through(this_try._caller.upstream().call(this_try._call))
        return not_finished(this_try, stored)

    _Try._not_finished = call_anyway


def rewrite_history(folder):
    """At a restart, the time at which each request was opened is changed behind its back."""
    for path in folder.glob("data/*.db"):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE requests SET created_at = created_at - 1")


SABOTAGES = {
    each.__name__: each
    for each in (
        acknowledge_first,
        drop_follow_ups,
        keep_nothing,
        claim_afterwards,
        call_unasked,
        rewrite_history,
    )
}
