"""A grant request's buttons: tick capabilities, pick a life, then approve.

A card in a group shows one person's draft at a time, and an edit takes a moment to land. So the
Approve button carries the terms that were on the card with it, and grants exactly those.
"""

import re

from gateway.kinds.approval import DEFAULT_ACTIONS
from gateway.kinds.base import Choice, Controls, Progress
from gateway.kinds.labels import APPROVES, DENIES, TICKED, UNTICKED, button_labels
from gateway.model.capabilities import DEFAULT_LIFE_HOURS
from gateway.model.cards import Aside, Said
from gateway.model.payload import Payload
from gateway.model.responses import Draft, Response
from gateway.text.durations import life_in_words
from gateway.text.wording import Words

_APPROVE, _DENY = DEFAULT_ACTIONS
_USUAL_LIVES = (1, 24, 168, 720)
_PICKED, _UNPICKED = "●", "○"
# What is withheld, one bit for each capability, and the position of the life.
_APPROVE_CODE = re.compile(r"ok\.([0-9a-f]{1,8})\.([0-9])")


def asked_life(payload: Payload) -> float:
    return payload.life_hours or DEFAULT_LIFE_HOURS


def lives_on_offer(payload: Payload) -> list[float]:
    return sorted({asked_life(payload), *_USUAL_LIVES})


def controls(payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
    asked, kept, life = _asked(payload), _kept(payload, draft), _life(payload, draft)
    lives = tuple(
        Choice(
            f"life{position}", f"{_PICKED if hours == life else _UNPICKED} {life_in_words(hours)}"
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


def choose(payload: Payload, draft: Draft, code: str, say: Words) -> Response | Progress | None:
    if code == _DENY.id:
        return Response(action_id=_DENY.id)
    if changed := _changes(payload, draft).get(code):
        return Progress(changed, _summary(payload, changed, say))
    shown = _draft_behind(payload, code)
    if shown is None:
        return None
    if draft not in (Draft(), shown):
        return Progress(draft, say("grants.other_terms"), taken=False)
    if not (kept := _kept(payload, shown)):
        return Progress(draft, say("grants.nothing_ticked"), taken=False)
    return Response(
        action_id=_APPROVE.id,
        capabilities=kept if shown.withheld else None,
        life_hours=shown.life_hours,
    )


def _asked(payload: Payload) -> tuple[str, ...]:
    return payload.capabilities or ()


def _kept(payload: Payload, draft: Draft) -> tuple[str, ...]:
    return tuple(name for name in _asked(payload) if name not in draft.withheld)


def _life(payload: Payload, draft: Draft) -> float:
    return draft.life_hours or asked_life(payload)


def _draft(payload: Payload, withheld: set[str], life: float) -> Draft:
    """One spelling for each set of terms, so that drafts compare."""
    return Draft(
        withheld=tuple(name for name in _asked(payload) if name in withheld),
        life_hours=None if life == asked_life(payload) else life,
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


def _draft_behind(payload: Payload, code: str) -> Draft | None:
    match = _APPROVE_CODE.fullmatch(code)
    asked, lives = _asked(payload), lives_on_offer(payload)
    if match is None or int(match[1], 16) >> len(asked) or int(match[2]) >= len(lives):
        return None
    withheld = {name for position, name in enumerate(asked) if int(match[1], 16) >> position & 1}
    return _draft(payload, withheld, lives[int(match[2])])


def _summary(payload: Payload, draft: Draft, say: Words) -> str:
    count, life = len(_kept(payload, draft)), life_in_words(_life(payload, draft))
    return say("grants.chosen", n=count, of=len(_asked(payload)), life=life)
