"""A case that is rebuilt from a stored request."""

from datetime import timedelta

from gateway.app.commands.dry_run.cases import Case
from gateway.core.logic.limits import role_named
from gateway.flows.prepare_request import RequestBuilder, Worded
from gateway.infra.text.redaction import REDACTED, Redactor
from gateway.model.actors import Agent, AgentActor, Asker, KeyActor
from gateway.model.asks import Ask
from gateway.model.brain import DEFAULT_ROLE, Brain
from gateway.model.chats import Chat
from gateway.model.payload import Payload, Wording
from gateway.model.requests import Chosen, Request, Rules
from gateway.model.routes import DEFAULT_ROUTE, Audience
from gateway.model.settings import Config, Key

_SEEN_BY_CONDITIONS = {"title", "questions", "operation", "call", "editable", "tags", "metadata"}


def stored_case(request: Request, older: Request | None, config: Config, brain: Brain) -> Case:
    """Its words are taken as they were stored, and all else is worked out again."""
    rules = request.rules
    is_by_a_key = rules.credential.startswith("key:")
    key = config.key(rules.owner)
    agent = _agent_behind(request, key)
    asker: Asker
    if agent and not is_by_a_key:
        asker = AgentActor(agent, role_named(brain, agent.role), key)
    else:
        key = key or Key(rules.owner, "")
        asker = KeyActor(key, role_named(brain, key.role))
    ask = _ask_behind(request, config)
    builder = RequestBuilder(asker, agent, config, brain, Redactor(), older, request.context.gate)
    return Case(builder, Worded(ask, ask, request.payload), request.created_at, request)


def was_redacted(payload: Payload) -> bool:
    """Whether conditions saw text when it was asked that they cannot see in what is stored."""
    return REDACTED in payload.model_dump_json(include=_SEEN_BY_CONDITIONS)


def _agent_behind(request: Request, key: Key | None) -> Agent | None:
    """From the request alone, as retention may have deleted the agent."""
    context = request.context
    if context.agent_id is None or context.agent_name is None:
        return None
    return Agent(
        id=context.agent_id,
        name=context.agent_name,
        role=context.role or DEFAULT_ROLE.name,
        owner=request.rules.owner,
        tree=request.rules.tree or context.agent_id,
        created_at=request.created_at,
        lineage=context.lineage or (),
        key_role=key.role if key and key.model else None,
    )


def _ask_behind(request: Request, config: Config) -> Ask:
    """People and bots that have gone since are left out, or it would be refused for naming them."""
    rules, context = request.rules, request.context
    chosen = rules.chosen or _probably_chosen(rules)
    escalates = rules.stages[-1].audience is Audience.LAST_RESORT

    def is_still_someone(name: str) -> bool:
        return ":" in name or config.listed(name) is not None

    return Ask.model_construct(
        **{name: getattr(request.payload, name) for name in Wording.model_fields},
        kind=request.kind,
        route=chosen.route,
        risk=chosen.risk,
        approvals_needed=chosen.approvals_needed,
        not_by=tuple(filter(is_still_someone, (*rules.not_by, *rules.not_by_aliases))),
        blocking=context.blocking,
        expires_in_ms=_lifetime_ms(request),
        on_timeout="escalate" if escalates else "default" if rules.default_response else "fail",
        default_response=rules.default_response,
        agent_id=context.agent_id,
        chat=context.chat if context.chat and config.bot(Chat.parse(context.chat).bot) else None,
        addressee=context.addressee if is_still_someone(context.addressee or "") else None,
        business=bool(context.business),
        session_id=context.session_id,
        run_id=context.run_id,
    )


def _probably_chosen(rules: Rules) -> Chosen:
    """No rule had a say in a request this old, so what it has is taken to be its asker's choice."""
    return Chosen(
        route=None if rules.route == DEFAULT_ROUTE else rules.route,
        risk=rules.least_risk or rules.risk,
        approvals_needed=rules.approvals_needed if rules.owners_only else None,
    )


def _lifetime_ms(request: Request) -> int | None:
    last = request.rules.stages[-1]
    if request.audience is Audience.LAST_RESORT:  # it was given that long again
        return last.lasts_ms
    if request.expires_at is None:
        return None
    return (request.expires_at - request.created_at) // timedelta(milliseconds=1)
