"""A conversation's side of its turns: what each starts with, and what the chat is told after."""

from collections.abc import Iterable, Sequence

from gateway.core.transaction import Transaction
from gateway.features.agents.sql import Agents
from gateway.frontends.conversations.model import Conversation, UserMessage
from gateway.frontends.turns.lifecycle import SessionSource
from gateway.frontends.turns.model import Session, Turn, TurnStatus
from gateway.frontends.turns.sql import Turns
from gateway.model.brain import FeatureContext
from gateway.model.chats import Chat
from gateway.model.jobs import NO_REQUEST, JobKind, chat_queue
from gateway.ports.hooks import TurnSetting


class ConversationSource(SessionSource):
    def setting(self, txn: Transaction, session: Session, turn: Turn) -> TurnSetting:
        _address_the_sender(txn, session, _message_of(session, turn))
        contexts = txn.brain.contexts
        turns = Turns(txn.db).of_session(session.id) if contexts else []
        return TurnSetting(preface=_context_text(turn, turns, contexts.values()))

    def ended(self, txn: Transaction, session: Session, turn: Turn) -> None:
        if turn.status is TurnStatus.FAILED:
            words = txn.say("conversations.failed", error=turn.error)
        elif turn.asked is None:
            words = turn.output or txn.say("conversations.no_output")
        elif _is_shown_here(txn, turn.asked.request_id, _message_of(session, turn)):
            words = turn.output
        else:
            words = f"{turn.output}\n\n{txn.say('conversations.asked_elsewhere')}".strip()
        if words:
            _enqueue_reply(txn, session, turn, words)

    def abandoned(self, txn: Transaction, session: Session, turn: Turn) -> None:
        assert turn.asked and turn.asked.abandoned
        request = txn.requests.get(turn.asked.request_id)
        if request and not request.payload.intent:  # a clarification tells its chat by itself
            _enqueue_reply(txn, session, turn, turn.asked.abandoned)


def _message_of(session: Session, turn: Turn) -> UserMessage:
    """A resumed turn answers the latest message: a later one would have voided its question."""
    if turn.answers:
        return Conversation.of(session).latest
    return UserMessage.model_validate(turn.prompt.data)


def _address_the_sender(txn: Transaction, session: Session, message: UserMessage) -> None:
    """What the turn asks goes where the person wrote, and a guest's approvals go to the owners."""
    agent = Agents(txn.db).get(session.agent_id)
    assert agent is not None
    changes = {"chat": message.chat, "addressee": Conversation.of(session).guest or message.by}
    Agents(txn.db).save(agent.model_copy(update=changes), token_hash=None)


def _is_shown_here(txn: Transaction, request_id: str, message: UserMessage) -> bool:
    here = Chat.parse(message.chat)
    return any(delivery.chat.id == here.id for delivery in txn.deliveries.of_request(request_id))


def _enqueue_reply(txn: Transaction, session: Session, turn: Turn, text: str) -> None:
    message = _message_of(session, turn)
    body = {"chat": message.chat, "under": message.message_id, "text": text}
    txn.enqueue(JobKind.REPLY, session.id, chat_queue(Chat.parse(message.chat)), NO_REQUEST, body)


def _context_text(turn: Turn, turns: Sequence[Turn], contexts: Iterable[FeatureContext]) -> str:
    """The contexts that this turn's card attaches, and those kept from earlier turns' cards."""

    def is_in_force(context: FeatureContext) -> bool:
        recent = turns[max(turn.position - 1 - context.keep, 0) : turn.position]
        return any(each.prompt.data.get("feature") in context.features for each in recent)

    return "\n\n".join(context.text for context in contexts if is_in_force(context))
