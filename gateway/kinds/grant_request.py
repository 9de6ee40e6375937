"""Grant requests: an owner allows all or some of the capabilities, for a time."""

from gateway.kinds import grant_choices
from gateway.kinds.approval import DEFAULT_ACTIONS
from gateway.kinds.base import Controls, Kind, Progress, refuse_repeats
from gateway.model.capabilities import DENY_AND_CANCEL, READ_ALL, Declaration
from gateway.model.cards import Block, Quoted, Said, Span
from gateway.model.effects import Effect, MintGrant
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload
from gateway.model.requests import Closure, Request, Verb
from gateway.model.responses import Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk
from gateway.model.subjects import HOOK, ROLE, split
from gateway.model.terms import Granted, Share, in_milliseconds
from gateway.text.durations import life_in_words
from gateway.text.visible import exact, one_line, prose, shorten
from gateway.text.wording import Words

_APPROVE, _DENY = DEFAULT_ACTIONS


def refuse_uncountable(capabilities: tuple[str, ...], max_calls: int | None) -> None:
    """Reading changes nothing, so it cannot spend a call, and a limit would be no limit."""
    uncounted = sorted({READ_ALL, DENY_AND_CANCEL}.intersection(capabilities))
    if uncounted and max_calls is not None:
        message = f"Uses of {uncounted[0]} are not counted. Leave out maxCalls, or that capability."
        raise InvalidInputError(message, param="maxCalls")


class GrantRequest(Kind):
    name = "grant_request"
    in_words = "permission"
    default_risk = Risk.SAFE
    blocks_by_default = False
    for_owners = True
    takes_advice = False
    fields = frozenset({"capabilities", "reason", "scope", "life_hours", "max_calls"})
    response_fields = frozenset({"capabilities", "life_hours"})

    def complete(self, payload: Payload) -> Payload:
        if not payload.capabilities:
            raise InvalidInputError("A grant request needs capabilities.", param="capabilities")
        if not (payload.reason or "").strip():
            raise InvalidInputError("A grant request needs a reason.", param="reason")
        refuse_repeats(payload.capabilities, "capabilities[{}]")
        refuse_uncountable(payload.capabilities, payload.max_calls)
        title = payload.title or shorten(f"Allow {', '.join(payload.capabilities)}?", 300)
        return payload.model_copy(update={"title": title, "actions": DEFAULT_ACTIONS})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        return (Verb.APPROVE, Verb.DENY)

    def read(self, payload: Payload, response: Response) -> Outcome:
        quote = response.note or None
        if response.action_id == _APPROVE.id:
            return _approval(payload, response, quote)
        if response.action_id != _DENY.id:
            raise InvalidResponseError(
                "A grant request is answered with an actionId, one of: approve, deny.",
                param="actionId" if response.answers is None else "answers",
                detail={"actions": [_APPROVE.id, _DENY.id]},
            )
        if response.capabilities is not None or response.life_hours is not None:
            message = "capabilities and lifeHours go only with approve. A denial grants nothing."
            raise InvalidResponseError(message, param="actionId")
        return Outcome(verdict=Verdict.DENIED, label=_DENY.label, quote=quote)

    def effects(self, request: Request, closure: Closure) -> tuple[Effect, ...]:
        terms, granted = request.payload.grant_terms, closure.outcome.granted
        if terms is None or granted is None:
            return ()
        # Roles and hooks are the brain's. Any other name means something only to the asker's key.
        shared = split(terms.scope)[0] in (ROLE, HOOK)
        mint = MintGrant(
            subject=terms.scope,
            key=None if shared else request.rules.owner,
            capabilities=granted.capabilities,
            life_ms=in_milliseconds(granted.life_hours),
            max_calls=terms.max_calls,
        )
        return (mint,)

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        blocks: list[Block] = [Quoted((Span(prose(payload.reason or "").strip()),))]
        spans: list[Span] = []
        for number, (name, declared) in enumerate((payload.declared or {}).items(), 1):
            spans += [Span(f"\n{number}. "), Span(name, code=True), Span(_about(declared, say))]
        if terms := payload.grant_terms:
            life = life_in_words(terms.life_hours)
            limits = say("grants.terms", life=life, max_calls=terms.max_calls)
            whom = (Span(f"{say('grants.scope')} "), Span(exact(terms.scope), code=True))
            blocks.append(Said((*whom, Span(f" {limits}"), *spans)))
        return tuple(blocks)

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        return grant_choices.controls(payload, draft, person, say)

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | Progress | None:
        return grant_choices.choose(payload, draft, code, say)


def _about(declared: Declaration, say: Words) -> str:
    return " " + say(
        "grants.capability",
        risk=declared.risk.value,
        admin_only=declared.admin_only,
        description=one_line(declared.description or ""),
    )


def _approval(payload: Payload, response: Response, quote: str | None) -> Outcome:
    asked = payload.capabilities or ()
    chosen = asked if response.capabilities is None else response.capabilities
    if not chosen or not set(chosen) <= set(asked):
        raise InvalidResponseError(
            f"capabilities must be one or more of: {', '.join(asked)}. To allow none, deny it.",
            param="capabilities",
            detail={"capabilities": list(asked)},
        )
    granted = Granted(
        capabilities=tuple(name for name in asked if name in chosen),
        life_hours=response.life_hours or grant_choices.asked_life(payload),
    )
    if granted.capabilities == asked:
        return Outcome(verdict=Verdict.APPROVED, label=_APPROVE.label, quote=quote, granted=granted)
    share = Share(n=len(granted.capabilities), of=len(asked))
    return Outcome(
        verdict=Verdict.APPROVED_PART,
        label=f"Approved {share.n} of {share.of}",
        quote=quote,
        approved=share,
        granted=granted,
    )
