"""What people write to a bot: a message becomes a turn, and `/new` ends a conversation."""

from collections.abc import Iterator, Mapping
from functools import partial

from gateway.core.cards.fitting import notice
from gateway.core.cards.lines import outcome_line
from gateway.core.context import AppContext
from gateway.core.logic.tiers import is_delegated
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.admission.service import conversation_role
from gateway.features.agents.logic import BOT_OWNER_PREFIX
from gateway.features.clarifications.cards import as_shown_in
from gateway.flows.draw_card import asked_blocks
from gateway.frontends.conversations.model import (
    CONVERSATION_SOURCE,
    Conversation,
    ConversationKey,
    IncomingMessage,
    UserMessage,
    reply_key,
)
from gateway.frontends.conversations.sql import BotReplies
from gateway.frontends.turns import sessions, turn_queue
from gateway.frontends.turns.model import Prompt, Session
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.model.actors import PersonActor
from gateway.model.brain import Role
from gateway.model.cards import Card, text_of
from gateway.model.chats import Chat
from gateway.model.requests import Request
from gateway.model.settings import Person
from gateway.ports.desk import Command, Reaction
from gateway.ports.surface import Surface

MOST_WAITING = 20


def send_to_conversation(
    txn: Transaction, incoming: IncomingMessage, surface: Surface
) -> Reaction | None:
    """Call it after recording any answer in the message. None means that it starts no turn."""
    card = incoming.card
    answered_it = card is not None and card.pending
    if card and answered_it and not _wants_a_turn(txn, card):
        return None
    role = conversation_role(txn, txn.config, txn.brain, incoming.message.chat)
    if role is None:
        return notice(txn.say("conversations.only_recorded")) if answered_it else None
    key = _key_for(txn, incoming)
    if key is None:
        return None
    if not incoming.text.strip():
        return notice(txn.say("conversations.text_only"), refused=True, private=False)
    return _add_turn(txn, incoming, key, role, surface)


async def new_command(
    ctx: AppContext, surfaces: Mapping[str, Surface], command: Command, actor: PersonActor
) -> Card:
    """`/new`: finish the person's conversation, so that their next message starts another."""
    key = ConversationKey.of(actor.person, command.chat)
    had_one = await ctx.write(partial(_finish, key, command))
    words = ctx.say(
        "conversations.afresh",
        had_one=had_one,
        platform=actor.surface,
        flat_threads=surfaces[command.chat.bot].flat_threads,
    )
    return Card.saying(words)


def _wants_a_turn(txn: Transaction, card: Request) -> bool:
    """The answer to a conversation's own question starts its next turn already."""
    return bool(card.payload.on_reply) and _conversation_that_asked(txn, card) is None


def _key_for(tables: Tables, incoming: IncomingMessage) -> ConversationKey | None:
    """Which conversation the message joins or starts, if any."""
    person, card = incoming.actor.person, incoming.card
    if card and _is_counterpart(person, card):
        return None
    own = ConversationKey.of(person, incoming.message.chat)
    replied_to = [
        Conversation.of(session).key for session in _sessions_replied_to(tables, incoming)
    ]
    theirs = [key for key in replied_to if key.guest == own.guest]
    if joinable := theirs or (replied_to if person.owner else []):
        return joinable[0]
    if person.owner:
        return own if card or incoming.direct else None
    # A rule lets the people it names decide a request. It does not let them run the bot's role.
    is_only_by_rule = card and is_delegated(card) and card.context.addressee not in person.aliases
    return own if card and not is_only_by_rule else None


def _is_counterpart(person: Person, card: Request) -> bool:
    """Whether this is the outside party to whom a business card was addressed."""
    context = card.context
    return bool(context.business) and not person.owner and context.addressee in person.aliases


def _sessions_replied_to(tables: Tables, incoming: IncomingMessage) -> list[Session]:
    chat = incoming.message.chat
    if incoming.card is None:
        return BotReplies(tables.db).sessions_at(chat, incoming.to) if incoming.to else []
    asker = _conversation_that_asked(tables, incoming.card)
    if asker is None:
        return []
    # Its card may have gone to another chat, where its history does not belong.
    held_in = Chat.parse(Conversation.of(asker).place)
    return [asker] if (held_in.bot, held_in.id) == (chat.bot, chat.id) else []


def _conversation_that_asked(tables: Tables, request: Request) -> Session | None:
    turn = Turns(tables.db).that_asked(request.id)
    session = Sessions(tables.db).get(turn.session_id) if turn else None
    return session if session and session.origin == CONVERSATION_SOURCE else None


def _add_turn(
    txn: Transaction,
    incoming: IncomingMessage,
    key: ConversationKey,
    role: Role,
    surface: Surface,
) -> Reaction:
    session = _lock_current_session(txn, key, role)
    idempotency_key = _idempotency_key(txn, incoming)
    if Turns(txn.db).by_idempotency_key(idempotency_key):
        return Reaction()
    if session and _turns_waiting(txn, session) >= MOST_WAITING:
        words = txn.say("conversations.too_many", most=MOST_WAITING)
        return notice(words, refused=True, private=False)
    chat = incoming.message.chat
    quoted = Conversation.of(session).quoted if session else None
    card = _card_to_quote(txn, incoming, quoted, surface)
    message = UserMessage(
        by=incoming.actor.name,
        chat=str(chat),
        message_id=incoming.message.id,
        feature=card.context.feature if card else None,
    )
    conversation = Conversation(
        place=key.place,
        guest=key.guest,
        latest=message,
        quoted=card.id if card else quoted,
    )
    session = session or _open_session(txn, key, role, chat)
    turn_queue.save_session(txn, session, data=conversation.to_json())
    prompt = Prompt(
        text=_with_quoted_card(txn, card, chat, incoming.text) if card else incoming.text,
        event=_event(incoming),
        data=message.to_json(),
        idempotency_key=idempotency_key,
    )
    sessions.send_message(txn, session.id, prompt)
    return Reaction()


def _lock_current_session(txn: Transaction, key: ConversationKey, role: Role) -> Session | None:
    """Lock the key, and return its conversation's session unless that has finished."""
    latest = Sessions(txn.db).lock_latest(CONVERSATION_SOURCE, str(key))
    if latest is None or latest.role != role.name or Conversation.of(latest).finished:
        return None
    return turn_queue.lock_session(txn, latest.id)


def _idempotency_key(txn: Transaction, incoming: IncomingMessage) -> str:
    if incoming.card and incoming.card.pending:
        request = txn.requests.get(incoming.card.id)
        if request and request.resolution:
            return reply_key(request.id)
    return f"{CONVERSATION_SOURCE}:{incoming.message.chat.bot}:{incoming.update_id}"


def _turns_waiting(txn: Transaction, session: Session) -> int:
    current = turn_queue.current_turn(txn, session)
    return session.turns - current.position if current else 0


def _card_to_quote(
    txn: Transaction, incoming: IncomingMessage, quoted: str | None, surface: Surface
) -> Request | None:
    if incoming.card is None:
        return None
    # All that is written in a flat thread replies to its card, but only the first is about it.
    if incoming.card.id == quoted and surface.flat_threads:
        return None
    return txn.requests.get(incoming.card.id)


def _open_session(txn: Transaction, key: ConversationKey, role: Role, chat: Chat) -> Session:
    agent_id = sessions.add_session_agent(
        txn, role.name, BOT_OWNER_PREFIX + chat.bot, key_role=None
    )
    return sessions.open_session(txn, agent_id, CONVERSATION_SOURCE, key=str(key))


def _with_quoted_card(txn: Transaction, card: Request, chat: Chat, text: str) -> str:
    """Every line of the card is marked, so none can pass for the person's."""
    lines = "\n".join(_card_lines(txn, card, chat, text)).splitlines()
    quote = "\n".join(f"> {line}".rstrip() for line in lines)
    return f"{quote}\n\n{text}"


def _card_lines(txn: Transaction, card: Request, chat: Chat, text: str) -> Iterator[str]:
    yield from map(text_of, asked_blocks(card, txn.say, styled=False))
    if card.resolution is None:
        return
    outcome = as_shown_in(chat, card, card.resolution, txn.config).outcome
    if outcome.quote == text:  # this very reply closed it
        return
    yield outcome_line(card.resolution, txn.say, card.lapsed)
    # A clarification's free text is for the one turn that it resumes.
    if outcome.quote and not card.payload.intent:
        yield outcome.quote


def _event(incoming: IncomingMessage) -> dict[str, object]:
    return {
        "eventName": "conversation:message",
        "person": incoming.actor.name,
        "isOwner": incoming.actor.person.owner,
        "chat": str(incoming.message.chat),
        "hitlId": incoming.card.id if incoming.card else None,
        "text": incoming.text,
    }


def _finish(key: ConversationKey, command: Command, txn: Transaction) -> bool:
    latest = Sessions(txn.db).lock_latest(CONVERSATION_SOURCE, str(key))
    if latest is None:
        return False
    if _began_after(txn, latest, command):  # the command has come twice
        return True
    session = turn_queue.lock_session(txn, latest.id)
    finished = Conversation.of(session).model_copy(update={"finished": True})
    session = turn_queue.save_session(txn, session, data=finished.to_json())
    turn_queue.withdraw_question(txn, session, txn.say("conversations.left"))
    return True


def _began_after(txn: Transaction, session: Session, command: Command) -> bool:
    first = Turns(txn.db).at(session.id, 1)
    if first is None or command.message_id is None:
        return False
    return UserMessage.model_validate(first.prompt.data).is_later_than(command.message_id)
