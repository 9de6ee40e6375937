"""Conversations as an origin: what their turns start with, and what each ending owes the chat."""

from gateway.conversations.prompts import attached_to
from gateway.conversations.records import Conversation, Said
from gateway.model.chats import Chat
from gateway.model.jobs import NO_REQUEST, JobKind, chat_lane
from gateway.model.turns import Session, Turn, TurnStatus
from gateway.ports.hooks import Setting
from gateway.services.ledger import Ledger
from gateway.turns.origins import Origin


class ConversationOrigin(Origin):
    def setting(self, ledger: Ledger, session: Session, turn: Turn) -> Setting:
        _face_the_speaker(ledger, session, _answered_by(session, turn))
        contexts = ledger.brain.contexts
        turns = ledger.tx.turns.of_session(session.id) if contexts else []
        return Setting(preface=attached_to(turn, turns, contexts.values()))

    def ended(self, ledger: Ledger, session: Session, turn: Turn) -> None:
        if turn.status is TurnStatus.FAILED:
            words = ledger.say("conversations.failed", error=turn.error)
        elif turn.asked is None:
            words = turn.output or ledger.say("conversations.no_output")
        elif _is_shown_here(ledger, turn.asked.request_id, _answered_by(session, turn)):
            words = turn.output
        else:
            words = f"{turn.output}\n\n{ledger.say('conversations.asked_elsewhere')}".strip()
        if words:
            _owe_reply(ledger, session, turn, words)

    def abandoned(self, ledger: Ledger, session: Session, turn: Turn) -> None:
        assert turn.asked and turn.asked.abandoned
        request = ledger.tx.requests.get(turn.asked.request_id)
        if request and not request.payload.intent:  # a clarification tells its chat by itself
            _owe_reply(ledger, session, turn, turn.asked.abandoned)


def _answered_by(session: Session, turn: Turn) -> Said:
    """A resumed turn goes on with the last message: a later one would have voided its question."""
    if turn.answers:
        return Conversation.of(session).latest
    return Said.model_validate(turn.prompt.data)


def _face_the_speaker(ledger: Ledger, session: Session, said: Said) -> None:
    """What the turn asks goes where the person wrote, and a guest's approvals go to the owners."""
    agent = ledger.tx.agents.get(session.agent_id)
    assert agent is not None
    whereabouts = {"chat": said.chat, "addressee": Conversation.of(session).guest or said.by}
    ledger.tx.agents.save(agent.model_copy(update=whereabouts), token_hash=None)


def _is_shown_here(ledger: Ledger, request_id: str, said: Said) -> bool:
    here = Chat.parse(said.chat)
    return any(copy.chat.id == here.id for copy in ledger.tx.copies.of_request(request_id))


def _owe_reply(ledger: Ledger, session: Session, turn: Turn, text: str) -> None:
    said = _answered_by(session, turn)
    body = {"chat": said.chat, "under": said.message_id, "text": text}
    ledger.owe(JobKind.REPLY, session.id, chat_lane(Chat.parse(said.chat)), NO_REQUEST, body)
