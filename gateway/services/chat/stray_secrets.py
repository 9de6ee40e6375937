"""A secret that is sent as a plain DM, where a card asks for one."""

from gateway.ports.desk import DirectMessage, Reaction
from gateway.services.ledger import Ledger


def refusal_of(ledger: Ledger, message: DirectMessage) -> Reaction | None:
    """In a DM people answer without pressing Reply, so any message there may be the secret."""
    tx, chat = ledger.tx, message.message.chat
    shown = map(tx.requests.get, tx.messages.inputs_open_to(chat, message.update_id))
    asking = [request for request in shown if request and request.payload.secret_fields]
    if not asking:
        return None
    # Marked, so that a repeat is still refused once the card has closed.
    sightings = [tx.chat_input.first_sight(it.id, chat.bot, message.update_id) for it in asking]
    warning = ledger.say("secrets.message_refused") if all(sightings) else ""
    return Reaction(warning, refused=True, erase=True)
