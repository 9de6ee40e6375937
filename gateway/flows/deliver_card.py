"""The card job: make the card in one chat show what is stored, posting it if it is not there."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from gateway.core import deliveries
from gateway.core.cards.buttons import ButtonData
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.logic.tiers import is_delegated
from gateway.core.outbox.cleanup import leaving_no_note
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.outbox.sending import Bursts
from gateway.core.posting import is_live
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.admission.service import check_admitted, conversation_role, follow_chat_move
from gateway.features.evidence.jobs import FileSender, unsent_files
from gateway.features.mentions import logic as mentions
from gateway.features.reminders.logic import is_quiet
from gateway.features.summaries import service as summaries
from gateway.flows.draw_card import Composer, Drawn
from gateway.model import clock
from gateway.model.cards import Card
from gateway.model.chats import CardDelivery, CopyState, Message, Posted
from gateway.model.jobs import NEW_CARD_PRIORITIES, Job
from gateway.model.requests import Request
from gateway.model.responses import Draft
from gateway.ports.failures import (
    ChatMovedError,
    DeliveryError,
    MoreToSendError,
    NotNowError,
    RefusedError,
)
from gateway.ports.surface import Post, Surface, surface_of

# Each look is a call to the platform, and most failed posts have left nothing to find.
_MOST_LOOKS = 10


@dataclass(frozen=True, slots=True)
class _Stored:
    request: Request
    delivery: CardDelivery
    draft: Draft
    messages: list[Posted]
    failing: list[Job]


class CardJob:
    def __init__(
        self, ctx: AppContext, surfaces: Mapping[str, Surface], in_flight: PostsInFlight
    ) -> None:
        self._ctx = ctx
        self._surfaces = surfaces
        self._in_flight = in_flight
        self._bursts = Bursts()

    async def __call__(self, job: Job) -> None:
        stored = await self._ctx.read(lambda tables: _load(tables, job.target))
        if stored is None or stored.delivery.state in (CopyState.REFUSED, CopyState.SKIPPED):
            return
        delivery = stored.delivery
        if not stored.messages and delivery.sends == 0 and not is_live(stored.request, delivery):
            await self._change(delivery, _skip)
            return
        if delivery.summary_id or await self._folds(job, delivery):
            return
        try:
            await self._show(await self._naming_the_awaited(stored))
        except NotNowError:
            raise
        except ChatMovedError as moved:
            await follow_chat_move(self._ctx, delivery.chat, moved.new_id)
        except DeliveryError as error:
            await self._record_failure(stored, error)

    async def _folds(self, job: Job, delivery: CardDelivery) -> bool:
        """Whether the card is one of a flood, and has now been folded into a summary."""
        if job.priority not in NEW_CARD_PRIORITIES:
            return False
        chat, asker = delivery.chat, job.asker
        if not await self._ctx.read(lambda tables: summaries.is_flooded(tables, chat, asker)):
            return False

        def fold(txn: Transaction) -> bool:
            summaries.fold_flood(txn, chat, asker)
            return bool((txn.deliveries.get(delivery.id) or delivery).summary_id)

        return await self._ctx.write(fold)

    async def _naming_the_awaited(self, stored: _Stored) -> _Stored:
        """The names are kept, so that later edits know whom the card has mentioned."""
        request, delivery, config = stored.request, stored.delivery, self._ctx.config
        if not is_live(request, delivery):
            return stored
        if not stored.messages:  # `_post` keeps these
            awaited = mentions.for_new_message(request, delivery.destination, config, clock.now())
        elif (awaited := mentions.for_edit(request, delivery, config)) != delivery.awaited:
            await self._amend(delivery, partial(replace, awaited=awaited))
        return replace(stored, delivery=replace(delivery, awaited=awaited))

    async def _show(self, stored: _Stored) -> None:
        delivery = stored.delivery
        surface = surface_of(self._surfaces, delivery.chat.bot)
        ctx = self._ctx
        if not stored.messages:
            chat, request_id = delivery.chat, delivery.request_id
            await ctx.read(
                lambda tables: check_admitted(tables, ctx.config, chat, request_id), by_key=True
            )
        converses = await self._converses(stored.request, delivery)
        composer = Composer(
            request=stored.request,
            delivery=delivery,
            draft=stored.draft,
            surface=surface,
            config=ctx.config,
            say=ctx.say,
            converses=converses,
            failing=stored.failing,
        )
        drawn = await asyncio.to_thread(composer.draw)
        if unsent := unsent_files(drawn.files, delivery):
            await FileSender(ctx, surface, stored.request, delivery, unsent[0]).send()
            raise MoreToSendError
        if stored.messages:
            await self._update(surface, stored, drawn)
        else:
            await self._post(surface, stored, drawn)
        if delivery.sends > len(stored.messages) and not is_live(stored.request, delivery):
            await _adopt_duplicate(ctx, surface, delivery, drawn.card)

    async def _converses(self, request: Request, delivery: CardDelivery) -> bool:
        if not request.payload.on_reply or request.payload.secret_fields or is_delegated(request):
            return False
        config, brain = self._ctx.config, self._ctx.brain()
        role = await self._ctx.read(
            lambda tables: conversation_role(tables, config, brain, delivery.chat)
        )
        return role is not None

    async def _post(self, surface: Surface, stored: _Stored, drawn: Drawn) -> None:
        request, delivery = stored.request, stored.delivery
        blocking = request.context.blocking
        silent = (
            not is_live(request, delivery)
            or self._bursts.under_way(delivery.chat, blocking)
            or is_quiet(delivery.chat, self._ctx.config, clock.now())
        )
        post = Post(
            delivery.chat, drawn.card, delivery.id, maybe_sent=delivery.sends > 0, silent=silent
        )
        # Counted first, so that after a crash we know that the card may be out there.
        await self._amend(
            delivery,
            lambda current: replace(current, sends=current.sends + 1, awaited=delivery.awaited),
        )
        with self._in_flight.posting(delivery.chat.bot):
            try:
                message = await surface.post(post)
            except NotNowError:
                await self._amend(
                    delivery, lambda current: replace(current, sends=current.sends - 1)
                )
                raise
            self._bursts.note(delivery.chat, blocking)
            await self._record_post(
                delivery, message, None if post.maybe_sent else _digest(drawn.card)
            )
        if post.maybe_sent:  # what was found may show an earlier state
            await self._update(
                surface, replace(stored, messages=[Posted(delivery.id, message)]), drawn
            )

    async def _record_post(
        self, delivery: CardDelivery, message: Message, shows: str | None
    ) -> None:
        def record(txn: Transaction, request: Request, current: CardDelivery) -> None:
            deliveries.record_posted(txn, request, current, Posted(delivery.id, message, shows))

        await retry_while_db_down(lambda: self._change(delivery, record))

    async def _update(self, surface: Surface, stored: _Stored, drawn: Drawn) -> None:
        digest = _digest(drawn.card)
        gone: list[RefusedError] = []
        for posted in stored.messages:
            if posted.shows == digest:
                continue
            # Until the edit is known to have landed, the message could show either card.
            await self._note_shown(posted, None)
            try:
                await surface.update(posted.message, drawn.card)
            except RefusedError as error:  # a duplicate must still be edited
                gone.append(error)
            else:
                await self._note_shown(posted, digest)
        if gone and len(gone) == len(stored.messages):
            raise gone[0]
        if stored.delivery.last_error:
            await self._amend(stored.delivery, lambda current: replace(current, last_error=None))

    async def _note_shown(self, posted: Posted, shows: str | None) -> None:
        await self._ctx.write(lambda txn: txn.messages.save(replace(posted, shows=shows)))

    async def _record_failure(self, stored: _Stored, error: DeliveryError) -> None:
        reason = error_text(self._ctx, error)

        def record(txn: Transaction, request: Request, current: CardDelivery) -> None:
            if isinstance(error, RefusedError) and current.state is CopyState.QUEUED:
                deliveries.record_refused(txn, request, current, reason)
            else:
                txn.deliveries.save(replace(current, last_error=reason))

        await self._change(stored.delivery, record)
        if not isinstance(error, RefusedError):
            raise error

    async def _amend(
        self, delivery: CardDelivery, amend: Callable[[CardDelivery], CardDelivery]
    ) -> None:
        await self._change(delivery, lambda txn, _, current: txn.deliveries.save(amend(current)))

    async def _change(
        self, delivery: CardDelivery, change: Callable[[Transaction, Request, CardDelivery], None]
    ) -> None:
        await self._ctx.write(lambda txn: change(txn, *deliveries.lock_delivery(txn, delivery)))


def _load(tables: Tables, card_id: str) -> _Stored | None:
    delivery = tables.deliveries.get(card_id)
    request = tables.requests.get(delivery.request_id) if delivery else None
    if delivery is None or request is None:
        return None
    draft = tables.chat_input.draft(request.id, delivery.draft_by)
    failing = [] if request.pending else tables.outbox.failing_for(request.id)
    return _Stored(request, delivery, draft, tables.messages.of_delivery(delivery.id), failing)


def _skip(txn: Transaction, request: Request, delivery: CardDelivery) -> None:
    if delivery.summary_id:
        summaries.unfold(txn, delivery)
    deliveries.record_skipped(txn, request, delivery)


def _digest(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:32]


async def _adopt_duplicate(
    ctx: AppContext, surface: Surface, delivery: CardDelivery, card: Card
) -> None:
    """Look for the card that a post left when its response was lost, so that it closes too."""
    note = ctx.say("chat.looking_for_twin")
    suspects = await ctx.read(lambda tables: _suspects(tables, surface, delivery))
    if not suspects:
        return
    async with leaving_no_note(ctx, delivery.chat, note):
        for suspect in suspects:
            data = ButtonData.parse(await surface.read_button(suspect, card, note) or "")
            # Another request's card can look just the same. Only its buttons say whose it is.
            if data and data.card_id == delivery.id:
                await ctx.write(partial(_record_duplicate, delivery, suspect))
                return


def _suspects(tables: Tables, surface: Surface, delivery: CardDelivery) -> list[Message]:
    known = [posted.message for posted in tables.messages.of_delivery(delivery.id)]
    suspects: list[Message] = []
    for message in surface.places_before(known):
        if tables.messages.get(message.chat, message.id) is None:
            suspects.append(message)
        if len(suspects) == _MOST_LOOKS:
            break
    return suspects


def _record_duplicate(delivery: CardDelivery, duplicate: Message, txn: Transaction) -> None:
    request, delivery = deliveries.lock_delivery(txn, delivery)
    deliveries.adopt_duplicate(txn, request, delivery, duplicate)
