"""Who may read a request, and who may decide it.

Every press, reply and API call that acts on a request is checked by `check_access`.
"""

from enum import StrEnum

from gateway.core.logic.tiers import (
    could_decide,
    current_responders,
    deciding_responders,
    follows_a_rule,
    is_delegated,
    is_shut_out,
    most_approvals_needed,
    responders_of_every_stage,
    responders_so_far,
)
from gateway.model.actors import (
    ALLOWANCE,
    Actor,
    Agent,
    AgentActor,
    Asker,
    FrontEndActor,
    KeyActor,
    Machine,
    PersonActor,
    SupervisorActor,
    is_model,
    reaches_session,
)
from gateway.model.capabilities import AGENT, DENY_AND_CANCEL, READ_ALL, SESSION, subject_name
from gateway.model.errors import ForbiddenError
from gateway.model.requests import CLAIMABLE_KIND, Request, Verb
from gateway.model.routes import OWNERS, Audience
from gateway.model.settings import Person

# Neither verb can let something go ahead.
_STOPPING_VERBS = frozenset({Verb.DENY, Verb.CANCEL})
_KINDS_FOR_FRONT_ENDS = frozenset({"question", "input"})
_BACKUPS_OF_OWNERS = "group:*owners"  # no group of the config's can have this name


class Refusal(StrEnum):
    SCOPE = "scope"
    SEPARATION = "separation"
    BACKUP = "backup"
    HUMAN_ONLY = "human_only"
    OWNER_ONLY = "owner_only"
    ADDRESSEE = "addressee"
    TIER = "tier"


def check_access(request: Request, actor: Actor, verb: Verb) -> Refusal | None:
    """The first rule that refuses, or None if the actor may do this."""
    if not _within_scope(request, actor):
        return Refusal.SCOPE
    if isinstance(actor, FrontEndActor):
        return _check_front_end(request, actor, verb)
    if actor.surface == ALLOWANCE and isinstance(actor, PersonActor):
        return _check_allowance(request, actor.person, verb)
    if verb is Verb.COMPLETE:
        return None if is_asker(request, actor) and not is_model(actor) else Refusal.SCOPE
    if verb is Verb.REASSIGN:
        return _check_reassignment(actor)
    if verb in (Verb.CANCEL, Verb.COMMENT) and is_asker(request, actor):
        return None
    if verb in _STOPPING_VERBS and actor.holds(DENY_AND_CANCEL) and may_read(request, actor):
        return None
    if isinstance(actor, PersonActor):
        return _check_person(request, actor, verb)
    return _check_machine(request, actor, verb)


def may_read(request: Request, actor: Actor) -> bool:
    if _is_guest_of_another_request(request, actor) or not reaches_session(
        actor, request.context.session_id
    ):
        return False
    if actor.holds(READ_ALL):
        return True
    if isinstance(actor, SupervisorActor):
        return _within_scope(request, actor)
    if isinstance(actor, AgentActor):
        return actor.agent.id in request.rules.agent_path
    if isinstance(actor, PersonActor):
        is_theirs = actor.person.owner or request.context.addressee in actor.person.aliases
    else:
        is_theirs = is_asker(request, actor)
    return is_theirs or not reader_names(actor).isdisjoint(routed_to(request))


def is_asker(request: Request, actor: Actor) -> bool:
    """A key also counts as the asker of its agents' requests."""
    if isinstance(actor, KeyActor):
        return request.rules.owner == actor.key.name
    if isinstance(actor, AgentActor):
        return request.rules.agent_path[-1:] == (actor.agent.id,)
    return False


def is_owner_in_person(actor: Actor) -> bool:
    """Not an owner's assistant, a webhook that speaks for one, or a grant that one gave."""
    if not isinstance(actor, PersonActor) or is_model(actor):
        return False
    return actor.person.owner and not (actor.vouched_by or actor.grant_id or actor.only_request)


def is_own(request: Request, actor: Actor) -> bool:
    return reaches_session(actor, request.context.session_id) and is_asker(request, actor)


def may_fetch_secrets(request: Request, actor: Actor) -> bool:
    """Only the asker's own code gets what was entered. No model, person or capability does."""
    return not is_model(actor) and is_own(request, actor)


def is_beyond_front_ends(request: Request) -> bool:
    return request.rules.risk.is_dangerous or request.rules.routed_by_rule


def routed_to(request: Request) -> set[str]:
    """The asking keys, people and groups that its tiers have put the request to so far.

    Whoever has one of these among their `reader_names` may read it.
    """
    reached = [responders.stage for responders in responders_so_far(request)]
    names = {f"key:{name}" for stage in reached for name in stage.named("key")}
    if request.rules.owners_only and not is_delegated(request):
        return names
    for stage in reached:
        names.update(stage.named("person"), (f"group:{name}" for name in stage.named("group")))
        if follows_a_rule(request) and OWNERS in stage.to:
            names.add(_BACKUPS_OF_OWNERS)
    return names


def reader_names(actor: Actor) -> set[str]:
    if not isinstance(actor, PersonActor):
        return {actor.name}
    names: set[str] = set()
    for person in (actor.person, *actor.person.stands_in_for):
        names.update([person.name], (f"group:{name}" for name in person.groups))
        if person.owner:
            names.add(_BACKUPS_OF_OWNERS)
    return names


def reaches_agent(agent: Agent, actor: Actor) -> bool:
    if not reaches_session(actor, agent.session_id):
        return False
    if isinstance(actor, PersonActor):
        return actor.person.owner
    if isinstance(actor, AgentActor):
        return actor.agent.id in agent.path
    return isinstance(actor, KeyActor) and agent.owner == actor.key.name


def as_asker(actor: Actor) -> Asker:
    if not isinstance(actor, KeyActor | AgentActor):
        message = "This key decides, so it cannot also ask. Use an asking key."
        raise ForbiddenError(message, Refusal.SEPARATION)
    return actor


def _check_front_end(request: Request, actor: FrontEndActor, verb: Verb) -> Refusal | None:
    """A front end is the only machine that may give a secret, as its user has just typed it."""
    rules, key = request.rules, actor.key
    is_from_its_session = rules.owner == key.name and rules.agent_path == (actor.agent_id,)
    if not is_from_its_session or request.context.role not in key.roles:
        return Refusal.SCOPE
    is_a_question = verb is Verb.ANSWER and request.kind in _KINDS_FOR_FRONT_ENDS
    if is_a_question and not is_beyond_front_ends(request) and not key.model:
        return None
    return Refusal.HUMAN_ONLY if rules.human_only else Refusal.TIER


def _check_allowance(request: Request, giver: Person, verb: Verb) -> Refusal | None:
    """An allowance is an owner's approval in advance, so it counts whomever the tiers name."""
    if not giver.owner:
        return Refusal.OWNER_ONLY
    if verb is not Verb.APPROVE or _is_beyond_allowances(request):
        return Refusal.HUMAN_ONLY
    return None


def _is_beyond_allowances(request: Request) -> bool:
    """Whether it takes more than one person's plain yes, or has something that they must see."""
    rules, payload = request.rules, request.payload
    if request.kind != CLAIMABLE_KIND or payload.revision:
        return True
    # A gate offers to edit every call, so that is no sign that someone must look at this one.
    is_to_be_edited = payload.editable and not request.context.gate
    takes_data = payload.has_widget or is_to_be_edited or payload.response_schema is not None
    is_guarded = rules.risk.is_dangerous or rules.not_by or rules.not_by_aliases
    return bool(takes_data or is_guarded) or most_approvals_needed(request) > 1


def _check_reassignment(actor: Actor) -> Refusal | None:
    if is_owner_in_person(actor):
        return None
    is_a_person = isinstance(actor, PersonActor) and not (is_model(actor) or actor.vouched_by)
    return Refusal.OWNER_ONLY if is_a_person else Refusal.HUMAN_ONLY


def _check_person(request: Request, actor: PersonActor, verb: Verb) -> Refusal | None:
    rules, person = request.rules, actor.person
    if verb is Verb.APPROVE and _would_grant_beyond_its_sessions(request, actor):
        return Refusal.SCOPE
    if verb is Verb.CANCEL and is_owner_in_person(actor):
        return None
    if is_shut_out(request, person):
        return Refusal.SEPARATION
    if verb is Verb.APPROVE and (refusal := _check_counts_once(request, actor)):
        return refusal
    if rules.human_only and is_model(actor) and verb not in (*_STOPPING_VERBS, Verb.ESCALATE):
        return Refusal.HUMAN_ONLY
    if request.payload.secret_fields and actor.vouched_by and verb is Verb.ANSWER:
        return Refusal.HUMAN_ONLY  # the secret would have passed through the outside responder
    if not could_decide(request, person):
        return Refusal.OWNER_ONLY
    if not (person.owner or rules.owners_only or _is_for(request, person)):
        return Refusal.ADDRESSEE
    responders = deciding_responders(request)
    if actor.vouched_by in responders.stage.vouching_for_anyone:
        return None
    return None if responders.names(person) else Refusal.TIER


def _check_machine(request: Request, actor: Machine, verb: Verb) -> Refusal | None:
    rules = request.rules
    if isinstance(actor, AgentActor) and actor.agent.id not in rules.agent_path[:-1]:
        return Refusal.SCOPE
    started_it = isinstance(actor, SupervisorActor) and actor.key.name in rules.started_by
    if actor.name == rules.credential or started_it:
        return Refusal.SEPARATION
    if rules.human_only and verb is not Verb.ESCALATE:
        return Refusal.HUMAN_ONLY
    if verb is Verb.CANCEL:  # a machine withdraws only what is its own
        return Refusal.TIER
    if isinstance(actor, AgentActor):
        return None if request.audience is Audience.PARENT or not rules.is_routed else Refusal.TIER
    responders = current_responders(request)
    if actor.name not in responders.machines():
        return Refusal.TIER
    # A supervisor above its `maxRisk` can still pass the request on.
    return None if verb is Verb.ESCALATE or actor.name in responders.voters() else Refusal.SCOPE


def _is_for(request: Request, person: Person) -> bool:
    every_tier = responders_of_every_stage(request)
    return request.context.addressee in person.aliases or any(it.names(person) for it in every_tier)


def _check_counts_once(request: Request, actor: PersonActor) -> Refusal | None:
    """A person and their backup bring one approval between them, and so does a webhook.

    Otherwise a webhook could name two people, and approve alone.
    """
    others = [vote for vote in request.votes_and_advice.votes if vote.by != actor.name]
    if actor.vouched_by and any(vote.via == actor.vouched_by for vote in others):
        return Refusal.SEPARATION
    if any(vote.by == actor.name for vote in request.votes_and_advice.votes):
        return None  # approving again adds a note, and nothing to the count
    return Refusal.BACKUP if deciding_responders(request).is_counted(actor.person, others) else None


def _would_grant_beyond_its_sessions(request: Request, actor: PersonActor) -> bool:
    """A key that is limited to sessions may grant only to one of them, or to the asking agent."""
    scope = request.payload.scope
    if scope is None or scope == f"{AGENT}:{request.context.agent_id}":
        return False
    return not reaches_session(actor, subject_name(scope, SESSION))


def _within_scope(request: Request, actor: Actor) -> bool:
    if _is_guest_of_another_request(request, actor):
        return False
    if isinstance(actor, SupervisorActor) and not actor.scope.covers(request.context.run_id):
        return False
    return reaches_session(actor, request.context.session_id)


def _is_guest_of_another_request(request: Request, actor: Actor) -> bool:
    return isinstance(actor, PersonActor) and actor.only_request not in (None, request.id)
