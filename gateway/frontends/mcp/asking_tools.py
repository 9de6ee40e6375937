"""Tools that ask a person: one for each kind of request, and one that ends a turn."""

from dataclasses import dataclass

from pydantic.alias_generators import to_camel

from gateway.core.http.bodies import as_shape
from gateway.core.kinds import KINDS, fields_of_other_kinds
from gateway.core.logic.access import as_asker
from gateway.core.logic.limits import fields_open_to
from gateway.core.logic.views import row_of
from gateway.features.clarifications.logic import WORDED_BY_THE_GATEWAY
from gateway.flows.open_request import open_request
from gateway.frontends.mcp.arguments import Idempotency, Json, Wait, input_schema, split_arguments
from gateway.frontends.mcp.results import outcome_result, result_after_waiting
from gateway.frontends.mcp.retries import open_unless_retried
from gateway.frontends.mcp.tool import Caller, Tool, tool
from gateway.frontends.turns.api import turn_end
from gateway.frontends.turns.service import TurnAsk, ask_and_end_turn
from gateway.model.asks import FIELDS_FOR_MODELS, Ask
from gateway.model.errors import IdempotencyConflictError, InvalidInputError
from gateway.model.requests import Request


@dataclass(frozen=True, slots=True)
class _AskingTool:
    kind: str
    required: tuple[str, ...]
    unlisted: tuple[str, ...] = ()  # fields of its kind that are for another tool
    waits: bool = False

    def as_tool(self, name: str) -> Tool:
        return Tool(name, self._is_offered, self._schema, self._run, repeatable=True)

    def _is_offered(self, caller: Caller) -> bool:
        return caller.may_ask(self.kind)

    def _schema(self, caller: Caller) -> Json:
        shown = fields_open_to(as_asker(caller.actor), FIELDS_FOR_MODELS)
        shown -= {"kind", *self.unlisted, *fields_of_other_kinds(KINDS[self.kind])}
        shown -= {"will_claim", "attachments"}  # there is no tool to claim or upload with
        shown |= {*Idempotency.model_fields, *(Wait.model_fields if self.waits else ())}
        return input_schema(Ask, Wait, Idempotency, only=shown, required=self.required)

    async def _run(self, caller: Caller, arguments: Json) -> Json:
        seconds = 0.0
        if self.waits:
            wait, arguments = split_arguments(arguments, Wait)
            seconds = as_shape(wait, Wait).wait
        idempotency, arguments = split_arguments(arguments, Idempotency)
        request = await _open(caller, self._ask(arguments), as_shape(idempotency, Idempotency))
        if not self.waits:
            return await outcome_result(caller, row_of(request))
        return await result_after_waiting(caller, request.id, seconds)

    def _ask(self, arguments: Json) -> Ask:
        if "kind" in arguments:
            raise InvalidInputError("kind is set by the tool. Leave it out.", param="kind")
        ask = as_shape({**arguments, "kind": self.kind}, Ask)
        for name in self.required:
            if getattr(ask, name) is None:
                raise InvalidInputError(f"{to_camel(name)} is required.", param=to_camel(name))
        return ask


async def _open(caller: Caller, ask: Ask, idempotency: Idempotency) -> Request:
    if idempotency.idempotency_key is None:
        return await open_unless_retried(caller.ctx, caller.actor, ask)
    try:
        opened = await open_request(caller.ctx, caller.actor, ask, idempotency.idempotency_key)
    except IdempotencyConflictError as conflict:
        conflict.message = caller.ctx.say("mcp.key_reused")
        conflict.param = "idempotencyKey"
        raise
    return opened.request


@tool(Caller.may_ask_in_its_turn)
async def ask_user(caller: Caller, question: TurnAsk) -> Json:
    turn = await ask_and_end_turn(caller.ctx, caller.turns, caller.actor, question)
    return turn_end(turn).to_json()


ASKING_TOOLS = (
    _AskingTool("question", ("questions",), waits=True).as_tool("AskUserQuestion"),
    _AskingTool("approval", ("title",)).as_tool("hitl_request_approval"),
    _AskingTool("input", ("title", "response_schema"), ("intent",)).as_tool("hitl_request_input"),
    _AskingTool("input", ("intent",), WORDED_BY_THE_GATEWAY).as_tool("hitl_request_clarification"),
    _AskingTool("grant_request", ("capabilities", "reason")).as_tool("hitl_request_grant"),
    _AskingTool("sign_in", ("service", "url"), ("answers_questions",)).as_tool(
        "hitl_request_connection"
    ),
)

TURN_TOOLS = (ask_user,)
