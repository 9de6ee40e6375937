"""Reading a key's own response: its turn and the question that it asked, now or once it ends."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

from gateway.core.context import AppContext
from gateway.core.logic.access import check_access
from gateway.core.reading import wait_as
from gateway.core.sql.tables import Tables
from gateway.frontends.responses.protocol import (
    NoSuchResponseError,
    Shape,
    input_request_id_of,
    response_id_of,
    turn_id_of,
)
from gateway.frontends.turns.model import Asked, AskKind, Session, Turn
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.frontends.turns.turn_queue import turn_topic
from gateway.model.actors import Actor, FrontEndActor, KeyActor
from gateway.model.errors import UnavailableError
from gateway.model.json_model import Maybe
from gateway.model.payload import Question
from gateway.model.requests import Request, Verb

RESPONSES_SOURCE = "responses"

# Well within the time for which proxies let a connection stay silent.
HEARTBEAT_SECONDS = 10.0
_OUTAGE_SECONDS = 1


class InputOption(Shape):
    id: str
    label: str
    description: Maybe[str] = None


class InputRequest(Shape):
    id: str
    type: Literal["input_request"] = "input_request"
    status: Literal["completed"] = "completed"
    kind: AskKind
    prompt: str
    options: Maybe[tuple[InputOption, ...]] = None
    expires_at: Maybe[int] = None
    hitl_id: str
    card_only: bool  # the client cannot answer it


@dataclass(frozen=True)
class StoredResponse:
    """A turn, with everything else that its response shows."""

    session: Session
    turn: Turn
    caller: FrontEndActor
    question: InputRequest | None
    previous: Turn | None
    following: Turn | None

    @property
    def id(self) -> str:
        return response_id_of(self.turn.id)

    @property
    def previous_id(self) -> str | None:
        return response_id_of(self.previous.id) if self.previous else None

    @property
    def next_id(self) -> str | None:
        return response_id_of(self.following.id) if self.following else None


def find_response(tables: Tables, actor: Actor, response_id: str) -> StoredResponse:
    turn = Turns(tables.db).get(turn_id_of(response_id))
    session = Sessions(tables.db).get(turn.session_id) if turn else None
    if turn is None or session is None or session.origin != RESPONSES_SOURCE:
        raise NoSuchResponseError
    if not isinstance(actor, KeyActor) or actor.key.name != session.owner:
        raise NoSuchResponseError
    caller = FrontEndActor(actor.key, actor.role, agent_id=session.agent_id)
    return StoredResponse(
        session=session,
        turn=turn,
        caller=caller,
        question=_question(tables, turn, caller),
        previous=Turns(tables.db).at(session.id, turn.position - 1),
        following=Turns(tables.db).at(session.id, turn.position + 1),
    )


async def wait_for_response(
    ctx: AppContext, stored: StoredResponse, seconds: float
) -> StoredResponse:
    if stored.turn.ended:
        return stored
    return await wait_as(
        ctx,
        stored.caller,
        turn_topic(stored.turn.id),
        lambda caller: ctx.read(lambda tables: find_response(tables, caller, stored.id)),
        lambda latest: latest.turn.ended,
        seconds,
    )


async def until_ended(ctx: AppContext, stored: StoredResponse) -> AsyncIterator[StoredResponse]:
    """The response as it stands at each heartbeat, and finally as it has ended."""
    while not stored.turn.ended:
        if ctx.signals.closing:
            raise UnavailableError(
                f"The gateway is stopping. Read {stored.id} back later to see how it ended.",
                detail={"response_id": stored.id},
            )
        try:
            stored = await wait_for_response(ctx, stored, HEARTBEAT_SECONDS)
        except UnavailableError:  # the turn outlasts an outage, so its caller keeps waiting
            await asyncio.sleep(_OUTAGE_SECONDS)
        yield stored


def _question(tables: Tables, turn: Turn, caller: FrontEndActor) -> InputRequest | None:
    if turn.asked is None:
        return None
    request = tables.requests.get(turn.asked.request_id)
    may_answer = request is not None and check_access(request, caller, Verb.ANSWER) is None
    return _as_input_request(turn.asked, request, may_answer)


def _as_input_request(asked: Asked, request: Request | None, may_answer: bool) -> InputRequest:
    """`request` is None once retention has deleted it."""
    question = _only_question(request) if request else None
    options = tuple(
        InputOption(id=option.key, label=option.label, description=option.description)
        for option in (question and question.options) or ()
    )
    expires_at = request.expires_at if request else None
    return InputRequest(
        id=input_request_id_of(asked.request_id),
        kind=asked.kind or _nearest_kind(request, bool(options)),
        prompt=asked.text,
        options=options or None,
        expires_at=int(expires_at.timestamp()) if expires_at else None,
        hitl_id=asked.request_id,
        card_only=not (may_answer and (asked.kind or question)),
    )


def _only_question(request: Request) -> Question | None:
    """None unless one string can answer the request."""
    questions = request.payload.questions or ()
    return questions[0] if len(questions) == 1 and not questions[0].multi_select else None


def _nearest_kind(request: Request | None, has_options: bool) -> AskKind:
    if request and request.rules.owners_only:
        return "confirm"
    if request and request.payload.secret_fields:
        return "secret"
    return "choice" if has_options else "free_text"
