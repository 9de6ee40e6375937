"""Queueing the turn that a call asks for, or refusing the call before anything runs."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.decisions import authorize
from gateway.core.logic.access import Refusal, is_beyond_front_ends
from gateway.core.transaction import Transaction
from gateway.features.agents.service import adopt_agent
from gateway.features.agents.sql import Agents
from gateway.features.secrets.scrubbing import held_by_agent
from gateway.frontends.responses.protocol import (
    BadRequestError,
    Call,
    InputItem,
    ModelUnavailableError,
    NotLatestError,
    SessionBusyError,
    UnclearRetryError,
    response_id_of,
)
from gateway.frontends.responses.reading import (
    RESPONSES_SOURCE,
    InputRequest,
    StoredResponse,
    find_response,
)
from gateway.frontends.turns import sessions, turn_queue
from gateway.frontends.turns.lifecycle import SessionSource
from gateway.frontends.turns.model import Prompt, Session, Turn
from gateway.frontends.turns.service import SECRET_FIELD
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.infra.text.redaction import REDACTED, Redactor, forms_of
from gateway.model.actors import Actor, KeyActor
from gateway.model.errors import (
    ForbiddenError,
    IdempotencyConflictError,
    InvalidResponseError,
    NotPendingError,
)
from gateway.model.requests import Request, Status, Verb
from gateway.model.responses import Answer, Response
from gateway.model.secrets import KnownSecret
from gateway.model.settings import Key
from gateway.ports.hooks import TurnSetting

# Keys in a prompt's data.
ANSWER = "answer"  # what the client answered
BESIDE = "beside"  # the message that it sent with the answer
_FINGERPRINT = "fingerprint"

# A client gives up on a call and tries again within seconds.
_RETRIED_WITHIN = timedelta(minutes=1)

# A secret must fit in one environment variable.
_MOST_ANSWER_BYTES = 100_000


@dataclass(frozen=True)
class _CallIdentity:
    """What tells a repeated call from a new one."""

    fingerprint: str
    idempotency_key: str | None
    is_retry: bool


class ResponsesSource(SessionSource):
    def setting(self, txn: Transaction, session: Session, turn: Turn) -> TurnSetting:
        """The key can fetch a secret for its role, unless only a person could give it."""
        answered = txn.requests.get(turn.answers) if turn.answers else None
        return TurnSetting(may_learn_secrets=bool(answered and not is_beyond_front_ends(answered)))


async def queue_turn(ctx: AppContext, actor: Actor, call: Call) -> StoredResponse:
    if not isinstance(actor, KeyActor):
        message = "Only an asking key runs a role, and only one that its `roles` lists."
        raise ForbiddenError(message, Refusal.SCOPE)

    def queue(txn: Transaction) -> StoredResponse:
        previous_id = call.body.previous_response_id
        previous = None if previous_id is None else find_response(txn, actor, previous_id)
        identity = _identify(ctx, actor.key.name, call, previous)
        starter = _TurnStarter(txn, ctx.redactor_for(actor), actor, call, identity)
        turn = _turn_under_its_key(txn, identity)
        if turn is None:
            turn = starter.follow_up(previous) if previous else starter.begin()
        return find_response(txn, actor, response_id_of(turn.id))

    return await ctx.write(queue)


@dataclass(frozen=True)
class _TurnStarter:
    """One call in its transaction: it begins a session, or follows up a response."""

    txn: Transaction
    redactor: Redactor
    actor: KeyActor
    call: Call
    identity: _CallIdentity

    def begin(self) -> Turn:
        txn, key, fingerprint = self.txn, self.actor.key, self.identity.fingerprint
        role = self.call.body.model
        if role is None:
            raise BadRequestError(f"model must name a role. {_roles_hint(key)}", param="model")
        self._check_may_run(role)
        earlier_session = Sessions(txn.db).lock_latest(RESPONSES_SOURCE, fingerprint)
        first = Turns(txn.db).at(earlier_session.id, 1) if earlier_session else None
        if first and _is_retry_of(txn, self.identity, first):
            self._check_names_its_user(first)
            return first
        key_role = self.actor.role.name if key.model else None
        agent_id = sessions.add_session_agent(txn, role, key.name, key_role)
        session = sessions.open_session(txn, agent_id, RESPONSES_SOURCE, key=fingerprint)
        return sessions.send_message(txn, session.id, self._first_prompt())

    def follow_up(self, previous: StoredResponse) -> Turn:
        txn, role = self.txn, previous.session.role
        if self.call.body.model not in (None, role):
            message = f"This session is with the role {role}. Leave model out, or begin another."
            raise BadRequestError(message, param="model")
        self._check_may_run(role)
        turn_queue.lock_session(txn, previous.session.id)
        previous = find_response(txn, self.actor, previous.id)  # as it stands under the lock
        if previous.following and _is_retry_of(txn, self.identity, previous.following):
            return previous.following
        adopt_agent(txn, previous.session.agent_id, self.actor.key.name)
        redactor = self._redactor_for(previous.session)
        if self.call.answer:
            return self._answer(previous, self.call.answer, redactor)
        _check_is_latest(txn, previous)
        prompt = self._prompt(redactor.text(self.call.text))
        return sessions.send_message(txn, previous.session.id, prompt)

    def _answer(self, previous: StoredResponse, sent: InputItem, redactor: Redactor) -> Turn:
        txn, question = self.txn, previous.question
        if question is None or question.id != sent.input_request_id:
            raise _not_pending(previous, "That response has no input_request with this id.", None)
        if txn.requests.get(question.hitl_id) is None:
            raise _not_pending(previous, "This question closed long ago.", None)
        request = lifecycle.lock_request(txn, question.hitl_id)
        _check_is_open(previous, request)
        authorize(txn, request, previous.caller, Verb.ANSWER)
        response = _read_answer(question, sent.answer, redactor)
        if question.kind == "secret":
            answer, redactor = (
                REDACTED,
                redactor.also_hiding(map(KnownSecret, forms_of(sent.answer))),
            )
        else:
            answer = redactor.text(sent.answer)
        text = redactor.text(self.call.text)
        beside = self._prompt(text, **{ANSWER: answer, BESIDE: text})
        session_id = previous.session.id
        turn = sessions.answer_question(
            txn, session_id, request.id, previous.caller, response, beside
        )
        assert turn is not None  # a front end's answer settles its question
        return turn

    def _check_names_its_user(self, first: Turn) -> None:
        """Two users of one key may open with the same words, and must never share a session."""
        if not (self.call.body.user or self.call.body.safety_identifier):
            message = (
                "This retry repeats a call that has started a turn, but that may be another "
                "user's. Give each call an Idempotency-Key, or name its `user`."
            )
            detail = {"response_id": response_id_of(first.id)}
            raise UnclearRetryError(message, param="Idempotency-Key", detail=detail)

    def _check_may_run(self, name: str) -> None:
        key, role = self.actor.key, self.txn.brain.roles.get(name)
        if name not in key.roles:
            raise ForbiddenError(
                f"This key may not run that role. {_roles_hint(key)}", Refusal.SCOPE
            )
        if role is None or not role.can_run(self.txn.config.default_run):
            message = f"Nothing runs the role {name}. Give its file a `run` or a `webhook`."
            raise ModelUnavailableError(message, param="model")

    def _redactor_for(self, session: Session) -> Redactor:
        agent = Agents(self.txn.db).get(session.agent_id)
        assert agent is not None
        return self.redactor.also_hiding(held_by_agent(agent, self.txn, self.txn.cipher))

    def _first_prompt(self) -> Prompt:
        redact = self.redactor.text
        earlier = tuple({**it, "content": redact(it["content"])} for it in self.call.earlier)
        return self._prompt(redact(self.call.text)).model_copy(update={"earlier": earlier})

    def _prompt(self, text: str, **data: Any) -> Prompt:
        data[_FINGERPRINT] = self.identity.fingerprint
        return Prompt(text=text, data=data, idempotency_key=self.identity.idempotency_key)


def _identify(
    ctx: AppContext, owner: str, call: Call, previous: StoredResponse | None
) -> _CallIdentity:
    work = call.verbatim
    if call.answer and previous and previous.question and previous.question.kind == "secret":
        # Even a keyed digest would let its key's holder guess the secret, after that is deleted.
        work = f"{previous.id}:{call.answer.input_request_id}"
    key = call.idempotency_key and ctx.cipher.digest(
        RESPONSES_SOURCE, f"{owner}:{call.idempotency_key}"
    )
    return _CallIdentity(
        ctx.cipher.digest(f"{RESPONSES_SOURCE} call", f"{owner}:{work}"), key, call.is_retry
    )


def _turn_under_its_key(txn: Transaction, identity: _CallIdentity) -> Turn | None:
    if identity.idempotency_key is None:
        return None
    turns = Turns(txn.db)
    turns.lock_idempotency_key(identity.idempotency_key)
    turn = turns.by_idempotency_key(identity.idempotency_key)
    if turn and not _was_started_by(identity, turn):
        message = "This Idempotency-Key was used with another body. Give each call its own."
        raise IdempotencyConflictError(message, param="Idempotency-Key")
    return turn


def _is_retry_of(txn: Transaction, identity: _CallIdentity, turn: Turn) -> bool:
    """OpenAI's clients retry with no idempotency key, but do say that they are retrying."""
    if identity.idempotency_key or not identity.is_retry:
        return False
    is_recent = turn.ended_at is None or txn.now - turn.ended_at < _RETRIED_WITHIN
    return is_recent and _was_started_by(identity, turn)


def _was_started_by(identity: _CallIdentity, turn: Turn) -> bool:
    return turn.prompt.data.get(_FINGERPRINT) == identity.fingerprint


def _check_is_latest(txn: Transaction, previous: StoredResponse) -> None:
    """A message must not void a question, or cross a reply, that its sender has not seen."""
    latest = Turns(txn.db).at(previous.session.id, previous.session.turns)
    assert latest is not None
    latest_id = response_id_of(latest.id)
    detail = {"next_response_id": previous.next_id, "latest_response_id": latest_id}
    if not latest.ended:
        message = f"This session is still at work on {latest_id}. Wait for that, and follow it up."
        raise SessionBusyError(message, param="previous_response_id", detail=detail)
    if previous.following:
        message = f"This session has moved on to {latest_id}. Read that, and follow it up."
        raise NotLatestError(message, param="previous_response_id", detail=detail)


def _check_is_open(previous: StoredResponse, request: Request) -> None:
    """The core checks for expiry, and its error is the one that the protocol asks for."""
    if request.status is Status.ANSWERED:
        message = f"This question has been answered. The session went on in {previous.next_id}."
        raise _not_pending(previous, message, "answered")
    if previous.following and request.id in previous.following.voided:
        message = f"A later message voided this question. It started {previous.next_id}."
        raise _not_pending(previous, message, "voided")
    if request.status is Status.CANCELLED:
        message = "This question was cancelled. Send a message to go on."
        raise _not_pending(previous, message, "cancelled")


def _not_pending(previous: StoredResponse, message: str, state: str | None) -> NotPendingError:
    detail = {"state": state, "next_response_id": previous.next_id}
    return NotPendingError(message, param="input", detail=detail)


def _read_answer(item: InputRequest, answer: Any, redactor: Redactor) -> Response:
    if problem := _problem_with_answer(item, answer):
        options = [option.to_json() for option in item.options or ()]
        detail = {"input_request_id": item.id, "kind": item.kind, "options": options or None}
        raise InvalidResponseError(problem, param="input", detail=detail)
    if item.kind == "secret":
        return Response(data={SECRET_FIELD: answer})
    if item.options:
        return Response(answers=(Answer(selected=(answer,)),))
    return Response(answers=(Answer.from_stored({"text": redactor.text(answer)}),))


def _problem_with_answer(item: InputRequest, answer: Any) -> str | None:
    """It never quotes the answer, which may be a secret."""
    if item.card_only:
        return "One string cannot answer this request. A person answers it on its card."
    if not isinstance(answer, str) or not answer.strip():
        return "answer must be a string that is not blank."
    if len(answer.encode()) > _MOST_ANSWER_BYTES:
        return f"answer may have at most {_MOST_ANSWER_BYTES:,} bytes."
    if item.kind == "secret" and "\0" in answer:
        return "A secret cannot hold a NUL."
    ids = [option.id for option in item.options or ()]
    if ids and answer not in ids:
        return f"answer must be the id of an option: {', '.join(ids)}."
    return None


def _roles_hint(key: Key) -> str:
    if key.roles:
        return f"This key's roles are: {', '.join(key.roles)}."
    return "List the role in the key's `roles`, in the gateway's config."
