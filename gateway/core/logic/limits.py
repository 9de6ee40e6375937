"""What a model may ask, and how much. A model writes a request's words but sets no rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic.alias_generators import to_camel

from gateway.core.kinds import KINDS
from gateway.model.actors import AgentActor, Asker, KeyActor
from gateway.model.asks import FIELDS_FOR_MODELS, Ask
from gateway.model.brain import Brain, Role
from gateway.model.errors import (
    InvalidInputError,
    NotOfferedError,
    RateLimitedError,
)
from gateway.model.json_model import JsonModel

_MOST_PENDING_IN_A_TREE = 200


@dataclass(frozen=True, slots=True)
class TreeUsage:
    pending: int
    questions: int


def role_named(brain: Brain, name: str) -> Role:
    """A role whose file has been removed can do nothing."""
    return brain.roles.get(name) or Role(name, may_ask_questions=False)


def role_chain(asker: Asker, brain: Brain) -> list[Role]:
    """The asker's role and every role above it, so that a sub-agent escapes no limit."""
    above = asker.agent.roles_above if isinstance(asker, AgentActor) else ()
    return [asker.role, *(role_named(brain, name) for name in above)]


def check_model_ask(ask: Ask, asker: Asker) -> None:
    refuse_fields_outside(ask, FIELDS_FOR_MODELS, asker)
    if reason := why_not_offered(ask.kind, asker):
        raise NotOfferedError(reason)
    role = asker.role
    allowed_tags = role.asking.tags
    if allowed_tags is not None and not allowed_tags.issuperset(ask.tags):
        listed = ", ".join(sorted(allowed_tags)) or "none"
        message = f"The role {role.name} may use only these tags: {listed}."
        raise InvalidInputError(message, param="tags")


def why_not_offered(kind_name: str, asker: Asker) -> str | None:
    """None if this model may ask for that kind of request."""
    role, kind = asker.role, KINDS[kind_name]
    if kind.for_owners or kind.needs:
        if kind.needs and not asker.holds(kind.needs):
            return (
                f"The role {role.name} may not ask for {kind.in_words}s: it lacks {kind.needs}. "
                "Ask for that with a grant_request."
            )
    elif isinstance(asker, AgentActor) and not asker.agent.interactive:
        return "This agent is not interactive, so it may not ask questions."
    elif not role.may_ask_questions:
        return f"The role {role.name} may not ask questions."
    return None


def refuse_fields_outside(sent: JsonModel, allowed: Collection[str], asker: Asker) -> None:
    allowed = fields_open_to(asker, allowed)
    for name in sorted(sent.model_fields_set):
        if name not in allowed:
            param = to_camel(name)
            raise InvalidInputError(
                f"A model may not set {param}: that comes from its record and its role.",
                param=param,
            )


def fields_open_to(asker: Asker, allowed: Collection[str]) -> set[str]:
    # A key has no record to take its session from, so one that is limited must say which it means.
    if isinstance(asker, KeyActor) and asker.key.sessions is not None:
        return {*allowed, "session_id"}
    return set(allowed)


def check_tree_usage(kind: str, roles: Sequence[Role], usage: TreeUsage) -> None:
    if usage.pending >= _MOST_PENDING_IN_A_TREE:
        raise RateLimitedError(
            f"This agent's tree has {usage.pending} pending requests, which is the limit. "
            "Wait for some to close, or withdraw them.",
            detail={"limit": "pendingInTree"},
        )
    quotas = [role.asking.max_questions for role in roles]
    quota = min((quota for quota in quotas if quota is not None), default=None)
    if not KINDS[kind].for_owners and quota is not None and usage.questions >= quota:
        raise RateLimitedError(
            f"This agent's tree has used up its questions (asking.maxQuestions is {quota}). "
            "Go on with your best judgment.",
            detail={"limit": "maxQuestions"},
        )
