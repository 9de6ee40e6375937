"""The summary job: make a summary's card show how many requests are still folded into it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from gateway.core import deliveries
from gateway.core.context import AppContext
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.transaction import Transaction
from gateway.features.admission.service import check_admitted, follow_chat_move
from gateway.features.reminders.logic import is_quiet
from gateway.features.summaries import service
from gateway.features.summaries.cards import summary_card
from gateway.features.summaries.model import Summary
from gateway.features.summaries.sql import Summaries
from gateway.model import clock
from gateway.model.cards import Card
from gateway.model.jobs import Job, Priority
from gateway.ports.failures import ChatMovedError, MoreToSendError, RefusedError
from gateway.ports.surface import Post, Surface, surface_of

_REFUSED_AT_ONCE = 20


async def show_summary(ctx: AppContext, surfaces: Mapping[str, Surface], job: Job) -> None:
    summary, count = await ctx.write(partial(_catch_up, job))
    if summary is None:
        return
    card = summary_card(summary, count, ctx.config, ctx.say)
    try:
        surface = surface_of(surfaces, summary.chat.bot)
        if summary.message:
            await surface.update(summary.message, card)
        elif count:
            await _post(ctx, surface, summary, card)
    except ChatMovedError as moved:
        await follow_chat_move(ctx, summary.chat, moved.new_id)  # which queues every card anew
        count = 0
    except RefusedError as refusal:
        if count:
            await ctx.write(partial(_record_refusal, summary, error_text(ctx, refusal)))
            raise MoreToSendError from None
    if not count:
        await ctx.write(lambda txn: Summaries(txn.db).delete(summary.id))


def _catch_up(job: Job, txn: Transaction) -> tuple[Summary | None, int]:
    """What has come while a fold waited its turn is part of the same flood."""
    summaries = Summaries(txn.db)
    if job.priority == Priority.EDIT and (summary := summaries.get(job.target)):
        service.fold_waiting(txn, summary)
    return summaries.get(job.target), summaries.count_open(job.target)


async def _post(ctx: AppContext, surface: Surface, summary: Summary, card: Card) -> None:
    async def save(changed: Summary) -> None:
        await ctx.write(lambda txn: Summaries(txn.db).save(changed))

    await ctx.read(lambda tables: check_admitted(tables, ctx.config, summary.chat))
    await save(replace(summary, maybe_sent=True))
    silent = is_quiet(summary.chat, ctx.config, clock.now())
    message = await surface.post(Post(summary.chat, card, summary.id, summary.maybe_sent, silent))
    await retry_while_db_down(partial(save, replace(summary, message=message)))
    if summary.maybe_sent:  # what was found may show an earlier count
        await surface.update(message, card)


def _record_refusal(summary: Summary, reason: str, txn: Transaction) -> None:
    """A summary that someone deleted is posted again. A chat that takes none takes no card."""
    summaries = Summaries(txn.db)
    if summary.message:
        summaries.save(replace(summary, message=None, maybe_sent=False))
        return
    for card_id, _ in summaries.open_in(summary.id, _REFUSED_AT_ONCE):
        if found := txn.deliveries.get(card_id):
            request, delivery = deliveries.lock_delivery(txn, found)
            summaries.unfold(card_id)
            deliveries.record_refused(txn, request, delivery, reason)
