"""What a tool is, who is calling it, and how a plain function becomes one."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from gateway.core.context import AppContext
from gateway.core.logic.limits import why_not_offered
from gateway.features.agents.reading import has_descendants
from gateway.features.grants.logic import grant_visibility_of, may_govern
from gateway.frontends.mcp.arguments import Json, input_schema, read_arguments
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.frontends.turns.service import is_turn_token
from gateway.model.actors import Actor, AgentActor, Asker, KeyActor, PersonActor
from gateway.model.capabilities import DENY_AND_CANCEL, REGISTER_CHILDREN
from gateway.model.json_model import JsonModel

_Handler = Callable[..., Awaitable[Json]]


@dataclass(frozen=True, slots=True)
class Caller:
    """The model that is calling, and what it could ever succeed at.

    The `may_` methods decide only which tools it is shown. The services still check every call.
    """

    ctx: AppContext
    turns: TurnLifecycle
    actor: Actor
    has_given_up: Callable[[], bool]  # whether it has cancelled the call being served
    is_a_parent: bool = False  # an agent that has children, or may register some
    is_in_a_turn: bool = False

    @property
    def assists_a_person(self) -> bool:
        return isinstance(self.actor, PersonActor)

    def may_ask(self, kind: str) -> bool:
        return isinstance(self.actor, Asker) and why_not_offered(kind, self.actor) is None

    def may_ask_in_its_turn(self) -> bool:
        return self.is_in_a_turn and self.may_ask("question")

    def may_answer(self) -> bool:
        if isinstance(self.actor, KeyActor):
            return self._is_on_a_route(self.actor)
        return self.is_a_parent or not isinstance(self.actor, AgentActor)

    def may_deny(self) -> bool:
        return self.assists_a_person or self.actor.holds(DENY_AND_CANCEL)

    def may_respond(self) -> bool:
        return self.may_answer() or self.may_deny()

    def may_cancel(self) -> bool:
        return isinstance(self.actor, Asker) or self.may_deny()

    def may_register_agents(self) -> bool:
        return isinstance(self.actor, Asker) and self.actor.holds(REGISTER_CHILDREN)

    def may_watch_agents(self) -> bool:
        if isinstance(self.actor, PersonActor):
            return self.actor.person.owner
        return self.is_a_parent or self.may_register_agents()

    def may_answer_agents(self) -> bool:
        return self.may_watch_agents() and self.may_answer()

    def may_read_grants(self) -> bool:
        return grant_visibility_of(self.actor) is not None

    def may_give_grants(self) -> bool:
        return may_govern(self.actor) and not self.assists_a_person

    def may_revoke_grants(self) -> bool:
        return may_govern(self.actor)

    def _is_on_a_route(self, actor: KeyActor) -> bool:
        config = self.ctx.config
        routes = (*config.routes.values(), *(rule.tiers for rule in config.rules))
        return any(actor.name in tier.to for tiers in routes for tier in tiers)


@dataclass(frozen=True, slots=True)
class Tool:
    name: str  # also that of its description's macro, in templates/notices/mcp.j2
    is_offered: Callable[[Caller], bool]
    schema: Callable[[Caller], Json]
    run: Callable[[Caller, Json], Awaitable[Json]]
    reads_only: bool = False
    repeatable: bool = False  # it writes, but a retry changes nothing more


async def identify_caller(
    ctx: AppContext, turns: TurnLifecycle, actor: Actor, has_given_up: Callable[[], bool]
) -> Caller:
    caller = Caller(ctx, turns, actor, has_given_up)
    if not isinstance(actor, AgentActor):
        return caller
    # Its key may have registered children under it, whatever its role holds.
    is_a_parent = actor.holds(REGISTER_CHILDREN) or await has_descendants(ctx, actor.agent)
    is_in_a_turn = await ctx.read(lambda tables: is_turn_token(tables, actor), by_key=True)
    return replace(caller, is_a_parent=is_a_parent, is_in_a_turn=is_in_a_turn)


def anyone(caller: Caller) -> bool:
    return True


def tool(
    is_offered: Callable[[Caller], bool],
    *,
    reads_only: bool = False,
    repeatable: bool = False,
    shown: Callable[[Caller], Collection[str]] | None = None,
) -> Callable[[_Handler], Tool]:
    """The handler takes the caller, then shapes, whose fields together are the tool's arguments.

    `shown` names the fields to list, if the caller may not set them all.
    """

    def declare(handler: _Handler) -> Tool:
        shapes = [hint for hint in get_type_hints(handler).values() if _is_a_shape(hint)]

        def schema(caller: Caller) -> Json:
            return input_schema(*shapes, only=shown(caller) if shown else None)

        async def run(caller: Caller, arguments: Json) -> Json:
            return await handler(caller, *read_arguments(arguments, shapes))

        return Tool(handler.__name__, is_offered, schema, run, reads_only, repeatable)

    return declare


def _is_a_shape(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, JsonModel)
