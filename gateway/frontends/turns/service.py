"""What a turn does with its own token: it asks or it replies, and either one ends it."""

from typing import Annotated, Any

from pydantic import field_validator

from gateway.core.context import AppContext
from gateway.core.kinds.base import refuse_repeats
from gateway.core.logic.access import Refusal
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.flows.open_request import store_request
from gateway.flows.prepare_request import prepare_request
from gateway.frontends.turns import turn_queue
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.frontends.turns.model import AskKind, Session, Turn
from gateway.frontends.turns.sql import Sessions
from gateway.infra.text.wording import Words
from gateway.model.actors import Actor, AgentActor
from gateway.model.asks import Ask
from gateway.model.errors import (
    ForbiddenError,
    InvalidInputError,
    NotOfferedError,
    UnauthorizedError,
)
from gateway.model.json_model import JsonModel, item_limit, text_limit
from gateway.model.payload import MOST_CHOICES, Option, Question
from gateway.model.risk import Risk

SECRET_FIELD = "value"

_LONGEST_TITLE = 300

_NOT_IN_A_TURN = (
    "Only the token of a turn can do this: SAYSO_TOKEN in a role's command. "
    "Elsewhere, ask with POST /v1/requests or `sayso ask`, and wait for the answer."
)


class TurnAsk(JsonModel):
    kind: AskKind
    prompt: Annotated[str, text_limit(100_000)]
    options: Annotated[tuple[Option, ...], item_limit(MOST_CHOICES)] | None = None
    risk: Risk | None = None

    @field_validator("options", mode="before", json_schema_input_type=list[str | Option] | None)
    @classmethod
    def _a_string_is_a_label(cls, options: Any) -> Any:
        if not isinstance(options, list):
            return options
        return [{"label": it} if isinstance(it, str) else it for it in options]


async def ask_and_end_turn(
    ctx: AppContext, turns: TurnLifecycle, actor: Actor, sent: TurnAsk
) -> Turn:
    """The request and the turn's end are written together."""
    asker = _as_agent(actor)
    run = ctx.heavy.runner_for(sent, asker)
    prepared = await run(lambda: prepare_request(ctx, asker, asker.agent, as_ask(sent, ctx.say)))

    def ask(txn: Transaction) -> Turn:
        session, turn = _lock_running_turn(txn, asker)
        request = store_request(txn, prepared, asker, None, None).request
        if denial := request.rules.denial:  # this error lets the denied request be stored
            message = f"The rule {request.rules.rule} denies this question: {denial}"
            raise ForbiddenError(message, Refusal.SCOPE, request.id)
        if not request.pending:
            raise NotOfferedError("This role's route has no one to put the question to.")
        return turns.end_with_question(txn, session, turn, request, sent.kind)

    return await ctx.write(ask)


async def reply_and_end_turn(
    ctx: AppContext, turns: TurnLifecycle, actor: Actor, text: str
) -> Turn:
    agent = _as_agent(actor)
    output = ctx.redactor_for(agent).text(text).strip()

    def reply(txn: Transaction) -> Turn:
        session, turn = _lock_running_turn(txn, agent)
        return turns.end_with_reply(txn, session, turn, output)

    return await ctx.write(reply)


def is_turn_token(tables: Tables, actor: Actor) -> bool:
    """Whether this is the token of a turn that could ask or reply."""
    session = _session_of(tables, actor)
    return session is not None and not session.one_shot


def as_ask(sent: TurnAsk, say: Words) -> Ask:
    options = _options(sent, say)
    if sent.kind != "secret":
        question = Question(question=sent.prompt, options=options)
        return Ask(kind="question", questions=(question,), risk=sent.risk)
    fits = len(sent.prompt) <= _LONGEST_TITLE
    masked = {"type": "string", "title": say("turns.secret_label"), "writeOnly": True}
    return Ask(
        kind="input",
        title=sent.prompt if fits else say("turns.secret_title"),
        message=None if fits else sent.prompt,
        response_schema={
            "type": "object",
            "required": [SECRET_FIELD],
            "properties": {SECRET_FIELD: {**masked, "minLength": 1}},
        },
        risk=sent.risk,
    )


def _as_agent(actor: Actor) -> AgentActor:
    if not isinstance(actor, AgentActor):
        raise NotOfferedError(_NOT_IN_A_TURN)
    return actor


def _session_of(tables: Tables, actor: Actor) -> Session | None:
    return Sessions(tables.db).of_agent(actor.agent.id) if isinstance(actor, AgentActor) else None


def _lock_running_turn(txn: Transaction, actor: AgentActor) -> tuple[Session, Turn]:
    found = _session_of(txn, actor)
    if found is None or found.one_shot:
        raise NotOfferedError(_NOT_IN_A_TURN)
    session = turn_queue.lock_session(txn, found.id)
    turn = turn_queue.current_turn(txn, session)
    # The turn may have ended, and the next begun, since its token was checked.
    if turn is None or not turn.running or turn.id != actor.agent.turn_id:
        raise UnauthorizedError("This turn has ended.")
    return session, turn


def _options(sent: TurnAsk, say: Words) -> tuple[Option, ...] | None:
    if sent.kind in ("free_text", "secret"):
        if sent.options:
            message = f"A {sent.kind} question takes no options. Drop them, or ask a choice."
            raise InvalidInputError(message, param="options")
        return None
    if sent.options:
        refuse_repeats((option.label for option in sent.options), "options[{}].label")
        refuse_repeats((option.key for option in sent.options), "options[{}].id")
        return sent.options
    if sent.kind == "choice":
        raise InvalidInputError("A choice needs options to choose from.", param="options")
    return tuple(Option(id=it, label=say(f"turns.{it}")) for it in ("yes", "no"))
