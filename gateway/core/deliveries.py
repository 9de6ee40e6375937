"""What becomes of a card in one chat: it is posted, refused, skipped or tried again."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gateway.core import lifecycle, posting
from gateway.core.context import AppContext
from gateway.core.signals import POSTS
from gateway.core.transaction import Transaction
from gateway.model.chats import CardDelivery, Chat, CopyState, FileState, Message, Posted
from gateway.model.events import StepType
from gateway.model.requests import Request

# Platforms want an update acknowledged within 3 seconds.
_PATIENCE_SECONDS = 2


def lock_delivery(txn: Transaction, delivery: CardDelivery) -> tuple[Request, CardDelivery]:
    """A delivery changes only under its request's lock, so read it again once that is held."""
    request = lifecycle.lock_request(txn, delivery.request_id)
    return request, txn.deliveries.get(delivery.id) or delivery


def record_posted(
    txn: Transaction, request: Request, delivery: CardDelivery, message: Posted
) -> CardDelivery:
    txn.messages.save(message)
    if delivery.state is not CopyState.POSTED:
        delivery = replace(delivery, state=CopyState.POSTED, last_error=None)
        txn.deliveries.save(delivery)
        if not delivery.destination.waits_for:
            txn.note(request, StepType.DELIVERED, chat=str(delivery.chat))
        posting.settle_delivery(txn, request)
    return delivery


def adopt_duplicate(
    txn: Transaction, request: Request, delivery: CardDelivery, duplicate: Message
) -> None:
    """Record a message that a lost post left behind, and queue an edit of it."""
    delivery = record_posted(txn, request, delivery, Posted(delivery.id, duplicate))
    posting.redraw(txn, request, delivery)


def record_refused(txn: Transaction, request: Request, delivery: CardDelivery, reason: str) -> None:
    # A chat that opens later may take the files that it refused too.
    sent = tuple(file for file in delivery.files if file.state is FileState.SENT)
    txn.deliveries.save(replace(delivery, state=CopyState.REFUSED, last_error=reason, files=sent))
    txn.note(request, StepType.DELIVERY_REFUSED, chat=str(delivery.chat), reason=reason)
    if posting.is_live(request, delivery) and not delivery.on_demand:
        placement, why = posting.placement(txn, request), f"{delivery.chat} refused it: {reason}"
        if not delivery.destination.waits_for:  # or a second HITL chat would get the whole card
            posting.send_to(txn, request, placement.detours(delivery.chat, why))
    posting.settle_delivery(txn, request)


def record_skipped(txn: Transaction, request: Request, delivery: CardDelivery) -> None:
    txn.deliveries.save(replace(delivery, state=CopyState.SKIPPED))
    posting.settle_delivery(txn, request)


def try_again(txn: Transaction, request: Request, delivery: CardDelivery) -> None:
    if posting.is_live(request, delivery) and delivery.state is CopyState.REFUSED:
        delivery = replace(delivery, state=CopyState.QUEUED)
        txn.deliveries.save(delivery)
        posting.redraw(txn, request, delivery)
        posting.settle_delivery(txn, request)


def chat_opened(txn: Transaction, chat: Chat) -> None:
    for delivery in txn.deliveries.open_in(chat):
        if delivery.state is CopyState.REFUSED:
            try_again(txn, *lock_delivery(txn, delivery))


class PostsInFlight:
    """Posts that a platform may have shown already, but that we have not recorded yet."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._by_bot: defaultdict[str, set[asyncio.Future[None]]] = defaultdict(set)

    @contextmanager
    def posting(self, bot: str) -> Iterator[None]:
        recorded: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._by_bot[bot].add(recorded)
        try:
            yield
        finally:
            self._by_bot[bot].discard(recorded)
            recorded.set_result(None)

    async def recorded(self, bot: str) -> None:
        """Wait a little for the bot's present posts, as a quick answer can overtake its card."""
        if in_flight := self._by_bot[bot]:
            await asyncio.wait(in_flight, timeout=_PATIENCE_SECONDS)
        elif self._ctx.store.replicas.are_possible:
            await self._recorded_elsewhere(bot)

    async def _recorded_elsewhere(self, bot: str) -> None:
        me = self._ctx.store.replicas.me

        async def under_way() -> set[str]:
            return await self._ctx.read(
                lambda tables: tables.outbox.posts_elsewhere(bot, me), by_key=True
            )

        if present := await under_way():
            await self._ctx.signals.look_until(
                POSTS, under_way, present.isdisjoint, _PATIENCE_SECONDS
            )
