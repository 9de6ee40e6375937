"""Deleting files that no request carries: never used, or left behind by retention."""

from gateway.core.context import AppContext
from gateway.features.attachments.sql import Attachments
from gateway.model import clock


async def delete_unused_attachments(ctx: AppContext) -> None:
    more = await ctx.read(lambda tables: Attachments(tables.db).any_expired(clock.now()))
    while more:
        more = await ctx.write(lambda txn: Attachments(txn.db).delete_some(txn.now))
