"""Posting comments under every copy of a card, in the order in which they were made.

A job names only a copy. It posts the first message that the copy lacks, and queues itself again if
more follow. So a late or repeated job keeps the order, and a long thread holds up no card.
"""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.outbox.sending import Bursts, post_under_card
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.admission.service import follow_chat_move
from gateway.features.comments.cards import (
    comment_card,
    comment_heading,
    comment_parts,
    shows_comments,
)
from gateway.features.comments.replies import takes_text_as_answer
from gateway.features.comments.sql import CommentMessages, CommentPart
from gateway.features.reminders.logic import is_quiet
from gateway.model import clock
from gateway.model.cards import Card
from gateway.model.chats import CardDelivery, Message
from gateway.model.events import Step, StepType
from gateway.model.jobs import Job, JobKind, Priority
from gateway.model.requests import Request
from gateway.model.settings import Config
from gateway.ports.failures import ChatMovedError
from gateway.ports.surface import Post, Surface


def enqueue_comments(txn: Transaction, request: Request, step: Step) -> None:
    """A new comment goes under every copy, and a new copy gets the comments so far."""
    if not request.comments or step.type not in (StepType.COMMENTED, StepType.DELIVERED):
        return
    for delivery in txn.deliveries.of_request(request.id):
        if step.type is StepType.COMMENTED:
            lacks_some = delivery.id != request.comments[-1].typed_under
        else:
            lacks_some = str(delivery.chat) == step.detail["chat"]
        if lacks_some and shows_comments(request, delivery, txn.config):
            priority = _priority(request)
            txn.enqueue_in_chat(JobKind.COMMENT, request, delivery.chat, delivery.id, priority)


def _priority(request: Request) -> Priority:
    """What an asker says unasked waits behind its cards."""
    is_unasked = all(comment.from_asker for comment in request.comments[-2:])
    return Priority.AFTER_CARDS if is_unasked else Priority.NORMAL


@dataclass(frozen=True, slots=True)
class _Thread:
    request: Request
    delivery: CardDelivery
    card: Message
    resume_at: CommentPart
    maybe_sent: bool  # an attempt to post that part was begun, and not seen to end


class CommentJob:
    def __init__(
        self, ctx: AppContext, surfaces: Mapping[str, Surface], in_flight: PostsInFlight
    ) -> None:
        self._ctx = ctx
        self._surfaces = surfaces
        self._in_flight = in_flight
        self._bursts = Bursts()

    async def __call__(self, job: Job) -> None:
        ctx = self._ctx
        thread = await ctx.read(lambda tables: _load(tables, ctx.config, job.target))
        if thread is None or (surface := self._surfaces.get(thread.delivery.chat.bot)) is None:
            return
        missing = await asyncio.to_thread(list, islice(self._missing(thread, surface), 2))
        if not missing:
            return
        (part, card), *later = missing

        def record(txn: Transaction, message: Message) -> None:
            CommentMessages(txn.db).finish(part, message)
            if later:
                txn.enqueue_again(job)

        await ctx.write(lambda txn: CommentMessages(txn.db).begin(part))
        chat, post = thread.delivery.chat, self._post_for(thread, part, card)
        try:
            await post_under_card(ctx, surface, self._in_flight, job, post, record)
            self._bursts.note(chat, thread.request.context.blocking)
        except ChatMovedError as moved:
            await follow_chat_move(ctx, chat, moved.new_id)

    def _missing(self, thread: _Thread, surface: Surface) -> Iterator[tuple[CommentPart, Card]]:
        request, start, say = thread.request, thread.resume_at, self._ctx.say
        # Where threads are flat, a reply to a comment cannot be told from one to the card.
        reply_answers = surface.flat_threads and request.pending and takes_text_as_answer(request)
        for position, comment in enumerate(request.comments[start.position :], start.position):
            if comment.typed_under == thread.delivery.id:
                continue
            quotes = comment_parts(request, comment, surface.fits)
            for number in range(start.number if position == start.position else 0, len(quotes)):
                heading = comment_heading(comment, number, len(quotes), say)
                card = comment_card(
                    request, heading, quotes[number], say, reply_answers=reply_answers
                )
                yield CommentPart(start.card_id, position, number), card

    def _post_for(self, thread: _Thread, part: CommentPart, card: Card) -> Post:
        chat, blocking = thread.delivery.chat, thread.request.context.blocking
        quiet = is_quiet(chat, self._ctx.config, clock.now())
        return Post(
            thread.card.chat,
            card,
            f"{part.card_id}.comment.{part.position}.{part.number}",
            maybe_sent=thread.maybe_sent,
            silent=quiet or self._bursts.under_way(chat, blocking),
            under=thread.card.id,
        )


def _load(tables: Tables, config: Config, card_id: str) -> _Thread | None:
    delivery = tables.deliveries.get(card_id)
    request = tables.requests.get(delivery.request_id) if delivery else None
    if delivery is None or request is None or not shows_comments(request, delivery, config):
        return None
    card = tables.messages.of_delivery(card_id)[0].message
    latest = CommentMessages(tables.db).latest(card_id)
    if latest is None:
        return _Thread(request, delivery, card, CommentPart(card_id, 0), maybe_sent=False)
    part, is_posted = latest
    resume_at = replace(part, number=part.number + 1) if is_posted else part
    return _Thread(request, delivery, card, resume_at, maybe_sent=not is_posted)
