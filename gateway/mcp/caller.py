"""The model that is calling, and what it could ever succeed at.

This decides only which tools it is shown. The services judge every call all the same.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gateway.model.actors import Actor, AgentActor, Asker, KeyActor, PersonActor
from gateway.model.capabilities import DENY_AND_CANCEL, REGISTER_CHILDREN
from gateway.rules.governance import grant_sight_of, may_govern
from gateway.rules.limits import why_not_offered
from gateway.services.core import Core
from gateway.services.parents import Parents
from gateway.turns.speaking import Speaking, takes_turns


@dataclass(frozen=True, slots=True)
class Caller:
    core: Core
    speaking: Speaking
    actor: Actor
    has_given_up: Callable[[], bool]  # on the call that is being served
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
        return grant_sight_of(self.actor) is not None

    def may_give_grants(self) -> bool:
        return may_govern(self.actor) and not self.assists_a_person

    def may_revoke_grants(self) -> bool:
        return may_govern(self.actor)

    def _is_on_a_route(self, actor: KeyActor) -> bool:
        routes = self.core.config.routes.values()
        return any(actor.name in tier.to for tiers in routes for tier in tiers)


async def identify(
    core: Core, speaking: Speaking, actor: Actor, has_given_up: Callable[[], bool]
) -> Caller:
    caller = Caller(core, speaking, actor, has_given_up)
    if not isinstance(actor, AgentActor):
        return caller
    # Its key may have registered children under it, whatever its role holds.
    is_a_parent = actor.holds(REGISTER_CHILDREN) or await Parents(core).has_descendants(actor.agent)
    is_in_a_turn = await core.store.glance(lambda tx: takes_turns(tx, actor))
    return replace(caller, is_a_parent=is_a_parent, is_in_a_turn=is_in_a_turn)
