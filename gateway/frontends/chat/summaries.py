"""The button of a summary card, which brings up the next request that its presser may decide."""

from functools import partial

from gateway.core import deliveries
from gateway.core.cards.fitting import notice
from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.features.summaries.model import NextButton
from gateway.features.summaries.service import unfold
from gateway.features.summaries.sql import Summaries
from gateway.frontends.chat.pending import MOST_READ, waits_for
from gateway.model.actors import PersonActor
from gateway.model.jobs import JobKind, Priority
from gateway.ports.desk import Reaction


async def handle_next_press(ctx: AppContext, button: NextButton, actor: PersonActor) -> Reaction:
    """The card goes where it was bound anyway, so forged data can show nobody anything new."""
    folded = await ctx.read(
        lambda tables: Summaries(tables.db).open_in(button.summary_id, MOST_READ)
    )
    if not folded:
        return notice(ctx.say("summaries.none_left"), refused=True)
    theirs = [card_id for card_id, request in folded if waits_for(request, actor)]
    for card_id in theirs:
        if await ctx.write(partial(_bring_up, card_id)):
            return notice(ctx.say("summaries.coming"))
    return notice(ctx.say("summaries.none_for_you"), refused=True)


def _bring_up(card_id: str, txn: Transaction) -> bool:
    """False if someone else has just done so."""
    found = txn.deliveries.get(card_id)
    if found is None:
        return False
    request, delivery = deliveries.lock_delivery(txn, found)
    if not (delivery.summary_id and request.pending):
        return False
    unfold(txn, delivery)
    txn.enqueue_in_chat(JobKind.CARD, request, delivery.chat, delivery.id, Priority.PRESSED)
    return True
