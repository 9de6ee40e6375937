"""Routes for registering, watching and ending agents, and for a parent to pass a question on."""

from fastapi import Request, Response
from pydantic import StrictBool

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.openapi import Typed
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id, position, wait_seconds
from gateway.core.logic.views import row_of
from gateway.features.agents import service
from gateway.features.agents.parent_first import questions_of_descendants, release_as_parent
from gateway.features.agents.reading import AgentState, watch_agent
from gateway.model.actors import Actor, NewAgent
from gateway.model.json_model import JsonModel, Name, Remark, Time
from gateway.model.payload import Question
from gateway.model.views import Row


class Registered(JsonModel):
    agent_id: str
    token: str


class PendingHitl(JsonModel):
    hitl_id: str
    kind: str
    questions: tuple[Question, ...] | None
    deliver_at: Time | None


class Current(JsonModel):
    pending_hitl: PendingHitl | None


class AgentRow(JsonModel):
    agent_id: str
    name: str
    role: str
    parent_id: str | None
    status: str
    current: Current


class AgentInbox(JsonModel):
    items: tuple[Row, ...]
    cursor: str


class ParentEscalation(JsonModel):
    note: Remark | None = None
    hitl_id: Name | None = None


class Ending(JsonModel):
    subtree: StrictBool = False


def add_agent_routes(api: Api, ctx: AppContext) -> None:

    @api.route("POST /v1/agents", body=NewAgent, returns=Registered, status=201)
    async def register_agent(request: Request, actor: Actor) -> Response:
        """Register an agent. Its token is shown this once."""
        agent = await service.register_agent(ctx, actor, await read_body(request, NewAgent))
        return reply(Registered(agent_id=agent.agent_id, token=agent.token), 201)

    @api.route(
        "GET /v1/agents/{id}",
        returns=AgentRow,
        query={"wait": Typed("Seconds, up to 300, to wait while it is running.", "number")},
    )
    async def read_agent(request: Request, actor: Actor) -> Response:
        """Its status, and what it waits for."""
        state = await watch_agent(ctx, actor, path_id(request), wait_seconds(request))
        return reply(agent_row(state))

    @api.route(
        "GET /v1/agents/{id}/inbox",
        returns=AgentInbox,
        query={
            "wait": Typed("Seconds, up to 300, to wait for a new one.", "number"),
            "after": "The last cursor.",
        },
    )
    async def read_agent_inbox(request: Request, actor: Actor) -> Response:
        """The open questions of all its descendants."""
        after = position(request.query_params.get("after"), "after") or 0
        questions = await questions_of_descendants(
            ctx, actor, path_id(request), after, wait_seconds(request)
        )
        cursor = max([after, *(question.seq for question in questions)])
        return reply(AgentInbox(items=tuple(map(row_of, questions)), cursor=str(cursor)))

    @api.route("POST /v1/agents/{id}/escalate", body=ParentEscalation, returns=Row)
    async def escalate_agent(request: Request, actor: Actor) -> Response:
        """Send this agent's question to people now, with a note above it."""
        body = await read_body(request, ParentEscalation)
        escalated = await release_as_parent(ctx, actor, path_id(request), body.note, body.hitl_id)
        return reply(row_of(escalated))

    @api.route("POST /v1/agents/{id}/end", body=Ending, returns=AgentRow)
    async def end_agent(request: Request, actor: Actor) -> Response:
        """Revoke its token, cancel its blocking requests, and release what was held for it."""
        body = await read_body(request, Ending)
        await service.end_agent(ctx, actor, path_id(request), subtree=body.subtree)
        return reply(agent_row(await watch_agent(ctx, actor, path_id(request))))


def agent_row(state: AgentState) -> AgentRow:
    agent, pending = state.agent, None
    if request := state.waits_for:
        pending = PendingHitl(
            hitl_id=request.id,
            kind=request.kind,
            questions=request.payload.questions,
            deliver_at=request.deliver_at,
        )
    return AgentRow(
        agent_id=agent.id,
        name=agent.name,
        role=agent.role,
        parent_id=agent.parent_id,
        status=state.status,
        current=Current(pending_hitl=pending),
    )
