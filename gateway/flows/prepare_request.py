"""Building a request from what an asker sent. Its rules are resolved here."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from gateway.core.context import AppContext
from gateway.core.heavy_work import apart_if_huge
from gateway.core.kinds import KINDS, check_ask_fields, read_response
from gateway.core.kinds.widgets import check_widgets
from gateway.core.logic import exclusions, routing
from gateway.core.logic.ask_context import AskContext, resolve_ask_context
from gateway.core.logic.ask_redaction import redact_ask
from gateway.core.logic.limits import check_model_ask, role_named
from gateway.core.logic.reach import check_reachable
from gateway.features.agents.parent_first import parent_hold_ms
from gateway.features.claims.logic import with_claim_digests
from gateway.features.clarifications.logic import intent_of
from gateway.features.comments.logic import check_can_be_asked
from gateway.features.grants.logic import (
    holder_of,
    with_default_terms,
    with_policy_risk,
    with_remember_digest,
)
from gateway.features.reminders.logic import cadence_of
from gateway.features.rules.logic import Judgment, as_it_applies, facts_as_sent, governing_rule
from gateway.infra.conditions import Facts
from gateway.infra.forms.redaction import refuse_redacted_data
from gateway.infra.text.escaping import shorten
from gateway.infra.text.redaction import Redactor
from gateway.model import clock
from gateway.model.actors import Agent, AgentActor, Asker, is_model, owner_of
from gateway.model.asks import Ask
from gateway.model.brain import AskingLimits, Brain, Role
from gateway.model.clock import after
from gateway.model.errors import ForbiddenError, InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload, Wording
from gateway.model.requests import (
    CLAIMABLE_KIND,
    Chosen,
    Context,
    OwnRoute,
    OwnRules,
    Request,
    Rules,
)
from gateway.model.responses import Verdict
from gateway.model.risk import Risk, strictest
from gateway.model.routes import Audience, OperatorRule
from gateway.model.settings import Config
from gateway.model.tokens import REQUEST_ID_PREFIX, new_id

_TASK_EXCERPT = 200


def prepare_request(
    ctx: AppContext,
    asker: Asker,
    agent: Agent | None,
    ask: Ask,
    older: Request | None = None,
    gate: str | None = None,
) -> Request:
    """The request, checked and with its rules resolved, for `store_request` to store."""
    redactor = ctx.redactor_for(asker)
    builder = RequestBuilder(asker, agent, ctx.config, ctx.brain(), redactor, older, gate)
    request = builder.build(new_id(REQUEST_ID_PREFIX), ask, clock.now())
    request = with_claim_digests(request, ask, ctx.cipher.digest)
    request = with_remember_digest(request, ask, partial(ctx.cipher.digest, "remember"))
    return with_policy_risk(request, builder.brain.policy)


@dataclass(frozen=True, slots=True)
class Worded:
    """An ask whose words have been checked."""

    sent: Ask
    redacted: Ask
    payload: Payload  # what its card will say


@dataclass(frozen=True, slots=True)
class RequestBuilder:
    """Builds requests for one asker. `agent` is the asker's own, or the one that its key names."""

    asker: Asker
    agent: Agent | None
    config: Config
    brain: Brain
    redactor: Redactor
    older: Request | None = None  # what the request supersedes
    gate: str | None = None  # the gate that wrote the ask, for a call that the asker made

    def build(self, request_id: str, sent: Ask, now: datetime) -> Request:
        return self.resolve(request_id, self.word(sent), now)

    def word(self, sent: Ask) -> Worded:
        check_ask_fields(sent)
        if is_model(self.asker) and not self.gate:
            check_model_ask(sent, self.asker)
        ask, payload = self._worded(sent)
        if payload.capabilities:
            holder = holder_of(self.asker, self.agent, ask.agent_id, ask.session_id, ask.run_id)
            payload = with_default_terms(payload, self.asker, holder, self.brain)
        return Worded(sent, ask, payload)

    def facts(self, worded: Worded) -> Facts:
        """What the conditions of the operator's rules will see."""
        where = resolve_ask_context(worded.redacted, self.agent, self.asker, self.config)
        return self._facts(worded, self._context(worded.redacted, where))

    def resolve(self, request_id: str, worded: Worded, now: datetime) -> Request:
        """Work out who is asked. A stored request can be replayed from here."""
        ask, payload = worded.redacted, worded.payload
        where = resolve_ask_context(ask, self.agent, self.asker, self.config)
        context = self._context(ask, where)
        lifetime_ms = self._lifetime_ms(ask, context.blocking)
        judgment = self._judged(worded, context)
        choice = self._route(ask, judgment.rule)
        request = Request(
            id=request_id,
            kind=ask.kind,
            payload=payload,
            context=context,
            rules=self._rules(ask, payload, where, lifetime_ms, judgment, choice),
            created_at=now,
            expires_at=after(now, lifetime_ms),
        )
        check_can_be_asked(request)
        if request.rules.denial:  # nobody is asked, so nobody need be within reach
            return request
        _check_time_runs_out(ask, request)
        exclusions.check_unknown_aliases(request, ask.not_by or (), self.config)
        check_reachable(request, ask, choice.floor, self.config)
        return routing.with_approvers_recalled(request, self.config)

    @property
    def _role(self) -> Role | None:
        if self.agent:
            return role_named(self.brain, self.agent.role)
        return self.asker.role if is_model(self.asker) else None

    def _worded(self, sent: Ask) -> tuple[Ask, Payload]:
        """The ask once it is redacted, and what its card will say."""
        if intent := intent_of(sent, self.agent, self.brain):
            sent = sent.model_copy(update={"title": intent.title, "response_schema": intent.schema})
        ask, hidden = apart_if_huge(redact_ask, sent, self.redactor)
        wording = {name: getattr(ask, name) for name in Wording.model_fields}
        payload = Payload.model_construct(
            **wording,
            intent=ask.intent,
            fallback=intent.fallback if intent else None,
            remember=ask.remember,
            hidden_characters=hidden or None,
        )
        payload = KINDS[ask.kind].complete(payload)
        check_widgets(payload, self.brain.widgets)
        return ask, payload

    def _context(self, ask: Ask, where: AskContext) -> Context:
        agent, role = self.agent, self._role
        by_agent = isinstance(self.asker, AgentActor)
        return Context(
            asked_by=f"role:{self.asker.role.name}" if by_agent else self.asker.name,
            blocking=KINDS[ask.kind].blocks_by_default if ask.blocking is None else ask.blocking,
            agent_id=agent.id if agent else ask.agent_id,
            agent_name=agent.name if agent else None,
            role=role.name if role else None,
            task=shorten(agent.task, _TASK_EXCERPT) if agent and agent.task else None,
            lineage=agent.lineage if agent and agent.lineage else None,
            session_id=where.session_id,
            run_id=where.run_id,
            producer=ask.producer,
            feature=ask.feature,
            entity=ask.entity,
            links=ask.links or None,
            chat=where.chat,
            addressee=where.addressee,
            business=where.business or None,
            gate=self.gate,
        )

    def _judged(self, worded: Worded, context: Context) -> Judgment:
        """Which of the operator's rules governs the request. A revision is judged afresh."""
        config = self.config
        if not config.rules:
            return Judgment(None, self._risk_before_rules(worded.sent))
        facts = self._facts(worded, context)
        rule = governing_rule(facts, config)
        return Judgment(rule and as_it_applies(rule, facts.kind, config), Risk(facts.risk))

    def _facts(self, worded: Worded, context: Context) -> Facts:
        sent, payload = worded.sent, worded.payload
        risk = self._risk_before_rules(sent)
        if capabilities := payload.named_capabilities:
            risk = strictest(risk, self.brain.policy.risk_of(capabilities))
        if payload.intent:
            sent = sent.model_copy(update={"title": payload.title})
        return facts_as_sent(sent, context, owner_of(self.asker), risk, self.config)

    def _risk_before_rules(self, ask: Ask) -> Risk:
        if self.older is None:
            return self._risk(ask)
        older = self.older.rules
        return strictest(self._risk(ask), older.risk_before_rule or older.risk)

    def _route(self, ask: Ask, rule: OperatorRule | None) -> routing.RouteChoice:
        """Under a rule, neither the asker's route nor that of an older version counts."""
        if rule and (rule.tiers or rule.deny):
            floor = routing.floor_of(set(), self.older, self.config)
            return routing.RouteChoice(rule.route, rule.tiers, floor)
        return self._askers_route(ask, may_choose=rule is None)

    def _askers_route(self, ask: Ask, may_choose: bool) -> routing.RouteChoice:
        config, key, roles = self.config, self.asker.key, self._roles_nearest_first()
        chosen = ask.route if may_choose else None
        wanted = (routing.route_to_keep(ask, self.older, config) or chosen) if may_choose else None
        route = routing.choose_route(wanted, roles, key, config)
        binding = routing.routes_that_bind(route, chosen, roles, key)
        tiers = config.routes[route] if route else ()
        return routing.RouteChoice(route, tiers, routing.floor_of(binding, self.older, config))

    def _rules(
        self,
        ask: Ask,
        payload: Payload,
        where: AskContext,
        lifetime_ms: int | None,
        judgment: Judgment,
        choice: routing.RouteChoice,
    ) -> Rules:
        kind, rule = KINDS[ask.kind], judgment.rule
        risk = self._risk_with_floors(ask, rule)
        routed_by_rule = bool(rule and rule.tiers)
        human_only = kind.needs_a_person(payload) or risk.is_dangerous
        _check_default(ask, payload, human_only, rule)
        self._check_callback(ask.callback)
        if ask.approvals_needed is not None and not kind.for_owners:
            message = "approvalsNeeded counts approvals, so it is for an approval."
            raise InvalidInputError(message, param="approvalsNeeded")
        config = self.config
        stages = routing.lay_out_stages(
            tiers=choice.tiers,
            hold_ms=0 if human_only or routed_by_rule else parent_hold_ms(self.agent, self.brain),
            last_resort=ask.on_timeout == "escalate",
            lifetime_ms=lifetime_ms,
            keeps_to_its_tiers=kind.for_owners or routed_by_rule,
            approvals=rule.approvals_needed if rule else 1,
        )
        needed = max(ask.approvals_needed or 1, choice.floor.count) if kind.for_owners else 1
        own_tree = self.asker.name if is_model(self.asker) else None
        not_by = exclusions.names_shut_out(ask.not_by or (), config)
        rules = Rules(
            owner=owner_of(self.asker),
            credential=self.asker.name,
            risk=risk,
            human_only=human_only,
            owners_only=kind.for_owners,
            stages=stages,
            tree=self.agent.tree if self.agent else own_tree,
            agent_path=self.agent.path if self.agent else (),
            default_response=ask.default_response,
            consequence=ask.consequence,
            callback=ask.callback,
            route=choice.route,
            rule=rule.name if rule else None,
            condition_digest=rule.condition_digest if rule else None,
            keep_ms=rule.keep_ms if rule else None,
            routed_by_rule=routed_by_rule,
            denial=rule.deny if rule else None,
            risk_before_rule=judgment.risk if judgment.risk.rank < risk.rank else None,
            own=self._own_rules(ask) if payload.editable else None,
            supervisors=routing.covering_supervisors(where.session_id, where.run_id, risk, config),
            started_by=where.started_by,
            approvals_needed=needed,
            chosen=Chosen(route=ask.route, risk=ask.risk, approvals_needed=ask.approvals_needed),
            not_by=not_by,
            not_by_credentials=exclusions.credentials_of(not_by, config),
            not_by_aliases=exclusions.aliases_among(ask.not_by or (), config),
            will_claim=_will_claim(ask),
            claim_within_ms=_claim_within_ms(ask),
            cadence=cadence_of(ask, self._role.asking if self._role else AskingLimits()),
        )
        return routing.no_laxer_than(self.older, rules, ask.kind) if self.older else rules

    def _own_rules(self, ask: Ask) -> OwnRules:
        def own(choice: routing.RouteChoice) -> OwnRoute:
            return OwnRoute(route=choice.route, approvals_needed=max(asked, choice.floor.count))

        asked = ask.approvals_needed or 1
        usual = self._askers_route(ask, may_choose=False)
        try:
            chosen = self._askers_route(ask, may_choose=True)
        except (ForbiddenError, InvalidInputError):  # under a rule, nothing has checked its route
            chosen = usual
        return OwnRules(
            risk=self._risk_with_floors(ask, rule=None),
            approvals_needed=max(asked, routing.floor_of(set(), self.older, self.config).count),
            with_no_rule=own(chosen),
            under_floors=own(usual),
        )

    def _risk(self, ask: Ask) -> Risk:
        # The policy rates a capability afterwards, so such a request starts from the lowest.
        risk = ask.risk or (Risk.SAFE if ask.capability else KINDS[ask.kind].default_risk)
        of_roles = (role.asking.risk_floor for role in self._roles_nearest_first())
        return strictest(risk, *of_roles)

    def _risk_with_floors(self, ask: Ask, rule: OperatorRule | None) -> Risk:
        floors = (self.older.rules.risk if self.older else None, rule.risk if rule else None)
        return strictest(self._risk(ask), *filter(None, floors))

    def _roles_nearest_first(self) -> list[Role]:
        above = reversed(self.agent.roles_above) if self.agent else ()
        own = [self._role] if self._role else []
        return [*own, *(role_named(self.brain, name) for name in above)]

    def _lifetime_ms(self, ask: Ask, blocking: bool) -> int | None:
        if "expires_in_ms" in ask.model_fields_set:
            return ask.expires_in_ms
        role = self._role
        if role and role.asking.expires_in_ms is not None:
            return role.asking.expires_in_ms or None
        if not blocking:
            return None
        return self.brain.manifest.lifetime_ms

    def _check_callback(self, name: str | None) -> None:
        if name is not None and name not in self.config.webhooks:
            known = ", ".join(self.config.webhooks) or "there are none"
            message = f"callback must name one of the config's webhooks ({known}), not a URL."
            raise InvalidInputError(message, param="callback")


def _will_claim(ask: Ask) -> bool:
    if ask.will_claim and ask.kind != CLAIMABLE_KIND:
        message = "Only an approval can be claimed, so only an approval takes willClaim."
        raise InvalidInputError(message, param="willClaim")
    return ask.will_claim


def _claim_within_ms(ask: Ask) -> int | None:
    if ask.claim_within_ms is not None and ask.kind != CLAIMABLE_KIND:
        message = "Only an approval can be claimed, so only an approval takes claimWithinMs."
        raise InvalidInputError(message, param="claimWithinMs")
    return ask.claim_within_ms


def _check_default(ask: Ask, payload: Payload, human_only: bool, rule: OperatorRule | None) -> None:
    if (ask.on_timeout == "default") != (ask.default_response is not None):
        message = 'onTimeout: "default" and defaultResponse go together. Give both or neither.'
        raise InvalidInputError(message, param="defaultResponse")
    if ask.default_response is None:
        return
    try:
        refuse_redacted_data(ask.default_response)
        outcome = read_response(ask.kind, payload, ask.default_response)
    except InvalidResponseError as error:
        message = f"defaultResponse does not fit this request. {error.message}"
        raise InvalidInputError(message, param="defaultResponse") from None
    if outcome.verdict is Verdict.DENIED:
        return
    if human_only:
        message = "Only a person can decide this request, so it may default only to a denial."
        raise InvalidInputError(message, param="defaultResponse")
    if rule and rule.tiers:
        message = f"The rule {rule.name} says who answers this, so it takes no defaultResponse."
        raise InvalidInputError(message, param="defaultResponse")


def _check_time_runs_out(ask: Ask, request: Request) -> None:
    if ask.on_timeout == "fail" or request.expires_at:
        return
    tiers = [it for it in request.rules.stages if it.audience is not Audience.LAST_RESORT]
    if not tiers[-1].lasts_ms:
        what = "A default" if ask.on_timeout == "default" else "Escalating"
        message = f"{what} applies at the deadline, and this has none. Give it expiresInMs."
        raise InvalidInputError(message, param="expiresInMs")
