"""What is left of a card once its readers are not asked any more, or have a newer copy."""

from gateway.core.cards.lines import stand_in_card
from gateway.core.logic.placement import is_direct
from gateway.features.teams.logic import has_lost_its_readers
from gateway.infra.text.escaping import one_line, shorten
from gateway.infra.text.wording import Words
from gateway.model.cards import Card, Quoted, Said, Span
from gateway.model.chats import CardDelivery
from gateway.model.requests import Request
from gateway.model.settings import Config


def withdrawn_card(request: Request, delivery: CardDelivery, config: Config, say: Words) -> Card:
    """It keeps only the title, which no vote, edit or outcome can change."""
    if delivery.destination.waits_for:
        return stand_in_card(delivery, False, config, say)
    title = shorten(one_line(request.payload.headline), 80)
    later_stages = request.rules.stages[delivery.stage + 1 :]
    if delivery.on_demand and not has_lost_its_readers(request, delivery, (), config):
        why = say("teams.sent_again")
    elif any(stage.moved and stage.moved.by_editing for stage in later_stages):
        why = say("teams.withdrawn_by_edit")
    else:
        why = say("teams.withdrawn", is_direct=is_direct(delivery.chat, config))
    return Card(f"{why} {title}", (Quoted((Span(title),)), Said.bold(why)))
