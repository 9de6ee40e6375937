"""Sending a reminder: one message under one card, if that card still waits for an answer."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from gateway.core import deliveries
from gateway.core.cards import lines
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.outbox.sending import Bursts
from gateway.core.posting import is_live
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.admission.service import follow_chat_move
from gateway.features.mentions.cards import waiting_blocks
from gateway.features.mentions.logic import for_new_message
from gateway.features.reminders.logic import is_quiet
from gateway.features.reminders.service import wait_for_next_reminder
from gateway.features.reminders.sql import ReminderMessages
from gateway.infra.text.units import moment
from gateway.infra.text.wording import Words
from gateway.model import clock
from gateway.model.cards import Card, Quoted, Said, Span
from gateway.model.chats import Awaited, CardDelivery, Message
from gateway.model.events import StepType
from gateway.model.jobs import Job
from gateway.model.requests import Request
from gateway.ports.failures import ChatMovedError, RefusedError
from gateway.ports.surface import Post, Surface

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _WaitingCard:
    request: Request
    delivery: CardDelivery
    message: Message


class ReminderJob:
    def __init__(
        self, ctx: AppContext, surfaces: Mapping[str, Surface], in_flight: PostsInFlight
    ) -> None:
        self._ctx = ctx
        self._surfaces = surfaces
        self._in_flight = in_flight
        self._bursts = Bursts()

    async def __call__(self, job: Job) -> None:
        waiting = await self._ctx.read(lambda tables: _still_waiting(tables, job))
        if waiting is None or waiting.delivery.chat.bot not in self._surfaces:
            return
        chat = waiting.delivery.chat
        try:
            with self._in_flight.posting(chat.bot):
                reminder = await self._surfaces[chat.bot].post(self._post_for(job, waiting))
                await retry_while_db_down(
                    lambda: self._ctx.write(lambda txn: _record_sent(txn, waiting, reminder))
                )
            self._bursts.note(chat, waiting.request.context.blocking)
        except ChatMovedError as moved:
            await follow_chat_move(self._ctx, chat, moved.new_id)
        except RefusedError as error:
            reason = error_text(self._ctx, error)
            fields = {"hitlId": job.request_id, "chat": chat}
            log.warning("took no reminder: %s", reason, extra={"fields": fields})

    def _post_for(self, job: Job, waiting: _WaitingCard) -> Post:
        config, request, chat = self._ctx.config, waiting.request, waiting.delivery.chat
        # An outage can hold a reminder back until quiet hours have begun.
        quiet = is_quiet(chat, config, clock.now())
        awaited = for_new_message(request, waiting.delivery.destination, config, clock.now())
        return Post(
            waiting.message.chat,
            _reminder_card(request, awaited, config.timezone, self._ctx.say),
            job.id,
            maybe_sent=job.attempts > 1,
            silent=quiet or self._bursts.under_way(chat, request.context.blocking),
            under=waiting.message.id,
        )


def _still_waiting(tables: Tables, job: Job) -> _WaitingCard | None:
    request, delivery = tables.requests.get(job.request_id), tables.deliveries.get(job.target)
    if not (request and delivery and is_live(request, delivery)):
        return None
    return _WaitingCard(request, delivery, tables.messages.of_delivery(delivery.id)[0].message)


def _reminder_card(
    request: Request, awaited: Sequence[Awaited], timezone: ZoneInfo, say: Words
) -> Card:
    """It has no buttons, so it needs no editing when the request closes."""
    ends_at = min(filter(None, (request.expires_at, request.stage_ends_at)), default=None)
    heading = say("card.nudge", until=moment(ends_at, timezone) if ends_at else None)
    headline = lines.headline(request, say)
    summary = f"{say('card.nudge_summary')}: {headline}"
    blocks = (Said((Span(heading),)), Quoted((Span(headline),)), *waiting_blocks(awaited, say))
    return Card(summary, blocks)


def _record_sent(txn: Transaction, waiting: _WaitingCard, reminder: Message) -> None:
    request, delivery = deliveries.lock_delivery(txn, waiting.delivery)
    ReminderMessages(txn.db).add(reminder, delivery.id)
    txn.note(request, StepType.REMINDED, chat=str(delivery.chat))
    if is_live(request, delivery):
        wait_for_next_reminder(txn, request, delivery)
