"""Finding the card that a post left behind when its response was lost, so that it closes too."""

from gateway.cards.button_data import ButtonData
from gateway.model.cards import Card
from gateway.model.chats import Message
from gateway.model.copies import Copy
from gateway.ports.surface import Surface
from gateway.services import copies
from gateway.services.core import Core
from gateway.store.tx import Tx

# Each look is a call to the platform, and most failed posts have left nothing to find.
_MOST_LOOKS = 10


async def adopt_twin(core: Core, surface: Surface, copy: Copy, card: Card) -> None:
    """Record a message of this copy's that we have not heard of, and owe it an edit."""
    note = core.say("chat.looking_for_twin")
    for suspect in await core.store.read(lambda tx: _suspects(tx, surface, copy)):
        data = ButtonData.parse(await surface.read_button(suspect, card, note) or "")
        # Another request's card can look just the same. Only its buttons say whose it is.
        if data and data.copy_id == copy.id:
            await _record(core, copy, suspect)
            return


def _suspects(tx: Tx, surface: Surface, copy: Copy) -> list[Message]:
    known = [posted.message for posted in tx.messages.of_copy(copy.id)]
    suspects: list[Message] = []
    for message in surface.places_before(known):
        if tx.messages.get(message.chat, message.id) is None:
            suspects.append(message)
        if len(suspects) == _MOST_LOOKS:
            break
    return suspects


async def _record(core: Core, copy: Copy, twin: Message) -> None:
    await core.transact(lambda ledger: copies.adopt(ledger, *copies.take(ledger, copy), twin))
