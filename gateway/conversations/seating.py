"""Which conversation a message belongs to, if its writer may hold one."""

from gateway.conversations.records import CONVERSATION_ORIGIN, Conversation, Seat
from gateway.model.chats import Chat
from gateway.model.requests import Request
from gateway.model.settings import Person
from gateway.model.turns import Session
from gateway.services.chat.listener import Heard
from gateway.store.tx import Tx


def seat_for(tx: Tx, heard: Heard) -> Seat | None:
    person, card = heard.actor.person, heard.card
    if card and _is_counterpart(person, card):
        return None
    own = Seat.of(person, heard.message.chat)
    replied_to = [Conversation.of(session).seat for session in _sessions_replied_to(tx, heard)]
    theirs = [seat for seat in replied_to if seat.guest == own.guest]
    if joinable := theirs or (replied_to if person.owner else []):
        return joinable[0]
    return own if card or (heard.direct and person.owner) else None


def conversation_that_asked(tx: Tx, request: Request) -> Session | None:
    turn = tx.turns.that_asked(request.id)
    session = tx.sessions.get(turn.session_id) if turn else None
    return session if session and session.origin == CONVERSATION_ORIGIN else None


def _sessions_replied_to(tx: Tx, heard: Heard) -> list[Session]:
    chat = heard.message.chat
    if heard.card is None:
        return tx.bot_replies.sessions_at(chat, heard.to) if heard.to else []
    asker = conversation_that_asked(tx, heard.card)
    if asker is None:
        return []
    # Its card may have gone to another chat, where its history does not belong.
    held_in = Chat.parse(Conversation.of(asker).place)
    return [asker] if (held_in.bot, held_in.id) == (chat.bot, chat.id) else []


def _is_counterpart(person: Person, card: Request) -> bool:
    context = card.context
    return bool(context.business) and not person.owner and context.addressee in person.aliases
