"""A person's text becomes a turn, in the transaction that takes it in."""

from collections.abc import Mapping

from gateway.conversations.prompts import under_a_quote
from gateway.conversations.records import CONVERSATION_ORIGIN, Conversation, Said, Seat, reply_key
from gateway.conversations.seating import conversation_that_asked, seat_for
from gateway.model.brain import Role
from gateway.model.chats import Chat
from gateway.model.requests import Request
from gateway.model.turns import Prompt, Session
from gateway.ports.desk import Reaction
from gateway.ports.surface import Surface
from gateway.services.chat.listener import Heard
from gateway.services.chat.moves import notice
from gateway.services.chat.talking import talking_role
from gateway.services.credentials import BOT_OWNER_PREFIX
from gateway.services.ledger import Ledger
from gateway.turns import lineup, sessions

MOST_WAITING = 20


class Hearing:
    """The desk's `Listener`."""

    def __init__(self, surfaces: Mapping[str, Surface]) -> None:
        self._surfaces = surfaces

    def __call__(self, ledger: Ledger, heard: Heard) -> Reaction | None:
        card = heard.card
        answered_it = card is not None and card.pending
        if card and answered_it and not _wants_a_turn(ledger, card):
            return None
        role = talking_role(ledger.tx, ledger.config, ledger.brain, heard.message.chat)
        if role is None:
            return notice(ledger.say("conversations.only_recorded")) if answered_it else None
        seat = seat_for(ledger.tx, heard)
        if seat is None:
            return None
        if not heard.text.strip():
            return notice(ledger.say("conversations.text_only"), refused=True, private=False)
        return self._take(ledger, heard, seat, role)

    def _take(self, ledger: Ledger, heard: Heard, seat: Seat, role: Role) -> Reaction:
        session = _going_on(ledger, seat, role)
        key = _idempotency_key(ledger, heard)
        if ledger.tx.turns.repeated(key):
            return Reaction()
        if session and _waiting_in(ledger, session) >= MOST_WAITING:
            words = ledger.say("conversations.too_many", most=MOST_WAITING)
            return notice(words, refused=True, private=False)
        chat = heard.message.chat
        quoted = Conversation.of(session).quoted if session else None
        card = self._card_to_quote(ledger, heard, quoted)
        said = Said(
            by=heard.actor.name,
            chat=str(chat),
            message_id=heard.message.id,
            feature=card.context.feature if card else None,
        )
        conversation = Conversation(
            place=seat.place, guest=seat.guest, latest=said, quoted=card.id if card else quoted
        )
        session = session or _open(ledger, seat, role, chat)
        lineup.save_session(ledger, session, data=conversation.to_json())
        prompt = Prompt(
            text=under_a_quote(ledger, card, chat, heard.text) if card else heard.text,
            event=_event(heard),
            data=said.to_json(),
            idempotency_key=key,
        )
        sessions.send(ledger, session.id, prompt)
        return Reaction()

    def _card_to_quote(self, ledger: Ledger, heard: Heard, quoted: str | None) -> Request | None:
        if heard.card is None:
            return None
        # All that is written in a flat thread replies to its card, but only the first is about it.
        if heard.card.id == quoted and self._surfaces[heard.message.chat.bot].flat_threads:
            return None
        return ledger.tx.requests.get(heard.card.id)


def _wants_a_turn(ledger: Ledger, card: Request) -> bool:
    """The answer to a conversation's own question starts its next turn already."""
    return bool(card.payload.on_reply) and conversation_that_asked(ledger.tx, card) is None


def _going_on(ledger: Ledger, seat: Seat, role: Role) -> Session | None:
    """Locks the seat, and its session."""
    latest = ledger.tx.sessions.latest(CONVERSATION_ORIGIN, seat.key)
    if latest is None or latest.role != role.name or Conversation.of(latest).finished:
        return None
    return lineup.take(ledger, latest.id)


def _open(ledger: Ledger, seat: Seat, role: Role, chat: Chat) -> Session:
    agent_id = sessions.admit_agent(ledger, role.name, BOT_OWNER_PREFIX + chat.bot)
    return sessions.open_session(ledger, agent_id, CONVERSATION_ORIGIN, key=seat.key)


def _waiting_in(ledger: Ledger, session: Session) -> int:
    current = lineup.current_turn(ledger, session)
    return session.turns - current.position if current else 0


def _idempotency_key(ledger: Ledger, heard: Heard) -> str:
    if heard.card and heard.card.pending:
        now = ledger.tx.requests.get(heard.card.id)
        if now and now.closure:
            return reply_key(now.id)
    return f"{CONVERSATION_ORIGIN}:{heard.message.chat.bot}:{heard.update_id}"


def _event(heard: Heard) -> dict[str, object]:
    return {
        "eventName": "conversation:message",
        "person": heard.actor.name,
        "isOwner": heard.actor.person.owner,
        "chat": str(heard.message.chat),
        "hitlId": heard.card.id if heard.card else None,
        "text": heard.text,
    }
