"""Verifying a test gateway's record, and changing its database behind its back."""

import sqlite3
from contextlib import closing

from gateway.features.audit.head import Head
from gateway.features.audit.jobs import catch_up, take_checkpoint
from gateway.features.audit.verifying import Verifier
from tests.support.queue import context_of


def run_sql(gateway, *statements):
    """As a database's own shell would. Returns the last statement's rows."""
    if url := gateway.config["database"]:
        import psycopg

        connection = psycopg.connect(url)
    else:
        connection = sqlite3.connect(gateway.folder / "data" / "sayso.db", timeout=10)
    with closing(connection) as db:
        if not url:
            db.execute("PRAGMA foreign_keys = ON")
        for statement in statements:
            cursor = db.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        db.commit()
    return rows


async def verified(gateway, *checkpoints):
    """Whether or not it is running."""
    async with context_of(gateway) as ctx:
        return await Verifier(ctx, checkpoints).verify()


async def checkpoint_of(gateway):
    ctx = gateway.ctx
    token = await take_checkpoint(ctx)
    (checkpoint,) = await ctx.read(lambda it: Head(it.db, ctx.cipher).read_checkpoints(token))
    return checkpoint


async def findings(gateway):
    return [(it.what, it.hitl_id) for it in (await verified(gateway)).findings]


async def check_intact(gateway):
    """Of a running gateway: both before its newest steps are chained, and after."""
    assert (await Verifier(gateway.ctx).verify()).findings == ()
    await catch_up(gateway.ctx)
    found = await Verifier(gateway.ctx).verify()
    assert (found.intact, found.findings) == (True, ())
    return found
