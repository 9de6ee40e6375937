"""Grant requests: an owner ticks capabilities, picks how long they last, and approves.

A card in a group shows one person's draft at a time, and an edit takes a moment to land. So the
Approve button carries the terms that were on the card with it, and grants exactly those.
"""

import re

from gateway.core.kinds.approval import DEFAULT_ACTIONS
from gateway.core.kinds.base import (
    APPROVES,
    DENIES,
    TICKED,
    UNTICKED,
    Choice,
    Controls,
    Kind,
    Progress,
    button_labels,
    refuse_repeats,
)
from gateway.infra.text.escaping import exact, one_line, prose, shorten
from gateway.infra.text.units import life_in_words
from gateway.infra.text.wording import Words
from gateway.model.capabilities import (
    DEFAULT_LIFE_HOURS,
    DENY_AND_CANCEL,
    READ_ALL,
    Declaration,
    Granted,
    Share,
)
from gateway.model.cards import Aside, Block, Quoted, Said, Span
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload
from gateway.model.requests import Verb
from gateway.model.responses import Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk

_APPROVE, _DENY = DEFAULT_ACTIONS

_USUAL_LIVES = (1, 24, 168, 720)
_PICKED, _UNPICKED = "●", "○"
# The code holds a bit for each withheld capability, and then the position of the picked life.
_APPROVE_CODE = re.compile(r"ok\.([0-9a-f]{1,8})\.([0-9])")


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
        asked, kept, life = _asked(payload), _kept(payload, draft), _life(payload, draft)
        lives = tuple(
            Choice(
                f"life{position}",
                f"{_PICKED if hours == life else _UNPICKED} {life_in_words(hours)}",
            )
            for position, hours in enumerate(lives_on_offer(payload))
        )
        approve = say("grants.approve", n=len(kept), of=len(asked))
        decisions = (
            Choice(_approve_code(payload, draft), f"{APPROVES} {approve}", _APPROVE.style),
            Choice(_DENY.id, f"{DENIES} {_DENY.label}", _DENY.style),
        )
        choices = tuple(filter(None, (_ticks(asked, kept), lives, decisions)))
        if draft == Draft():
            return Controls((Aside(say("grants.how", several=len(asked) > 1)),), choices)
        shown = say("grants.draft", person=person, chosen=_summary(payload, draft, say))
        return Controls((Said.bold(shown),), choices)

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | Progress | None:
        if code == _DENY.id:
            return Response(action_id=_DENY.id)
        if changed := _changes(payload, draft).get(code):
            return Progress(changed, _summary(payload, changed, say))
        shown = _draft_in_code(payload, code)
        if shown is None:
            return None
        if draft not in (Draft(), shown):
            return Progress(draft, say("grants.other_terms"), accepted=False)
        if not (kept := _kept(payload, shown)):
            return Progress(draft, say("grants.nothing_ticked"), accepted=False)
        return Response(
            action_id=_APPROVE.id,
            capabilities=kept if shown.withheld else None,
            life_hours=shown.life_hours,
        )


def refuse_uncountable(capabilities: tuple[str, ...], max_calls: int | None) -> None:
    """The gateway does not count uses of these capabilities, so `maxCalls` could not limit them."""
    uncounted = sorted({READ_ALL, DENY_AND_CANCEL}.intersection(capabilities))
    if uncounted and max_calls is not None:
        message = f"Uses of {uncounted[0]} are not counted. Leave out maxCalls, or that capability."
        raise InvalidInputError(message, param="maxCalls")


def lives_on_offer(payload: Payload) -> list[float]:
    """The lengths of grant, in hours, that the owner can pick from."""
    return sorted({_asked_life(payload), *_USUAL_LIVES})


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
        life_hours=response.life_hours or _asked_life(payload),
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


def _asked(payload: Payload) -> tuple[str, ...]:
    return payload.capabilities or ()


def _asked_life(payload: Payload) -> float:
    return payload.life_hours or DEFAULT_LIFE_HOURS


def _kept(payload: Payload, draft: Draft) -> tuple[str, ...]:
    return tuple(name for name in _asked(payload) if name not in draft.withheld)


def _life(payload: Payload, draft: Draft) -> float:
    return draft.life_hours or _asked_life(payload)


def _draft(payload: Payload, withheld: set[str], life: float) -> Draft:
    """Equal terms always give equal drafts, so that drafts can be compared."""
    return Draft(
        withheld=tuple(name for name in _asked(payload) if name in withheld),
        life_hours=None if life == _asked_life(payload) else life,
    )


def _ticks(asked: tuple[str, ...], kept: tuple[str, ...]) -> tuple[Choice, ...]:
    if len(asked) == 1:
        return ()
    return tuple(
        Choice(f"off{position}", f"{TICKED} {label}")
        if name in kept
        else Choice(f"on{position}", f"{UNTICKED} {label}")
        for position, (name, label) in enumerate(zip(asked, button_labels(asked), strict=True))
    )


def _changes(payload: Payload, draft: Draft) -> dict[str, Draft]:
    """The draft after each button. A tick says on or off, so a double tap does no harm."""
    withheld, life = set(draft.withheld), _life(payload, draft)
    changes = {}
    for position, name in enumerate(_asked(payload)):
        changes[f"off{position}"] = _draft(payload, withheld | {name}, life)
        changes[f"on{position}"] = _draft(payload, withheld - {name}, life)
    for position, hours in enumerate(lives_on_offer(payload)):
        changes[f"life{position}"] = _draft(payload, withheld, hours)
    return changes


def _approve_code(payload: Payload, draft: Draft) -> str:
    bits = sum(1 << _asked(payload).index(name) for name in draft.withheld)
    return f"ok.{bits:x}.{lives_on_offer(payload).index(_life(payload, draft))}"


def _draft_in_code(payload: Payload, code: str) -> Draft | None:
    match = _APPROVE_CODE.fullmatch(code)
    asked, lives = _asked(payload), lives_on_offer(payload)
    if match is None or int(match[1], 16) >> len(asked) or int(match[2]) >= len(lives):
        return None
    withheld = {name for position, name in enumerate(asked) if int(match[1], 16) >> position & 1}
    return _draft(payload, withheld, lives[int(match[2])])


def _summary(payload: Payload, draft: Draft, say: Words) -> str:
    count, life = len(_kept(payload, draft)), life_in_words(_life(payload, draft))
    return say("grants.chosen", n=count, of=len(_asked(payload)), life=life)
