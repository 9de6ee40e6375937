"""Whom an owner means, the stage that asks them, and whether they could settle the request."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gateway.core.logic.tiers import (
    Responders,
    approvals_needed,
    deciding_responders,
    is_delegated,
    is_shut_out,
    most_approvals_needed,
)
from gateway.core.logic.votes import approvers
from gateway.model.errors import InvalidInputError
from gateway.model.requests import CLAIMABLE_KIND, Request
from gateway.model.routes import OWNERS, Audience, Move, Stage
from gateway.model.settings import Config, Person

_MOST_LISTED = 10


def targets_named(references: Iterable[str], config: Config) -> tuple[str, ...]:
    """Each person or group, as a tier's `to` would name them."""
    known = _every_target(config)
    return tuple(dict.fromkeys(_target_named(it, known, config) for it in references))


def targets_to_suggest(request: Request, config: Config) -> list[str]:
    """The people and groups that have someone who might take the request."""
    people = (it for it in config.people if _why_not(request, it) is None)
    return sorted({target for person in people for target in person.targets})


def is_repeat(request: Request, to: Sequence[str], move: Move) -> bool:
    stage = request.rules.stages[request.stage]
    return stage.moved == move and set(stage.to) == set(to)


def with_stage_for(request: Request, to: tuple[str, ...], move: Move) -> Responders:
    """The new stage follows the one that has the request, and lasts as long as that one could."""
    present = deciding_responders(request)
    # A last resort ends at the request's own deadline, which no reassignment moves.
    is_last_resort = present.stage.audience is Audience.LAST_RESORT
    stage = Stage(
        to=to,
        lasts_ms=None if is_last_resort else present.stage.lasts_ms,
        # Or naming the people of a later tier would get round that tier's count.
        approvals_needed=most_approvals_needed(request),
        pinned=True,
        moved=move,
    )
    stages = list(request.rules.stages)
    stages.insert(present.index + 1, stage)
    rules = request.rules.model_copy(update={"stages": tuple(stages)})
    return Responders(replace(request, rules=rules), present.index + 1)


def check_could_settle(responders: Responders, config: Config) -> None:
    """Refuse a stage that names someone who could not decide, or too few people."""
    for target in responders.stage.to:
        named = config.named_by([target])
        causes = [_why_not(responders.request, person) for person in named]
        if not named:
            raise _refused(f"Nobody is in {target}.")
        if all(causes):
            whom = "" if target.startswith("person:") else f"Nobody in {target} could decide this. "
            raise _refused(f"{whom}{causes[0]}")
    _check_count(responders, config)


def _every_target(config: Config) -> set[str]:
    followed = (f"group:{name}" for name in config.followed_groups)
    return {*followed, *(target for person in config.people for target in person.targets)}


def _target_named(reference: str, known: set[str], config: Config) -> str:
    name = reference.removeprefix("@").replace(": ", ":")
    meant = {name, f"person:{name}", f"group:{name}"}
    if person := config.listed(name):
        meant.add(f"person:{person.name}")
    folded = {target.casefold() for target in meant}
    found = sorted(known & meant or (it for it in known if it.casefold() in folded))
    if len(found) > 1:
        raise _refused(f"{reference!r} could be {' or '.join(found)}. Write one of those.")
    if found:
        return found[0]
    names = [target.partition(":")[2] or OWNERS for target in known]
    close = difflib.get_close_matches(name.rpartition(":")[2], names, n=1)
    advice = f"Did you mean {close[0]}?" if close else "Use names from the config."
    if " " in name:
        advice = "Put commas between several names."
    raise _refused(f"{reference!r} is not a listed person or a group. {advice}")


def _why_not(request: Request, person: Person) -> str | None:
    """Why the person could not decide the request, even in a stage that named them."""
    if is_shut_out(request, person):
        return f"The request's notBy shuts {person.name} out."
    if person.owner or not request.rules.owners_only or is_delegated(request):
        return None
    if request.kind == CLAIMABLE_KIND:
        return f"{person.name} is not an owner, and only owners approve what no rule routes."
    return f"{person.name} is not an owner, and only owners decide grants and admissions."


def _check_count(responders: Responders, config: Config) -> None:
    request = responders.request
    given = request.votes_and_advice.votes if request.rules.owners_only else ()
    counted = {name for vote in given for name in vote.counts_for}
    present = responders.present(config)
    able = [it.name for it in present if not responders.is_counted(it, given)]
    missing = approvals_needed(request, responders.index) - len(given)
    if len(able) >= missing:
        return
    what = f"{missing} {'more ' if given else ''}{'approval' if missing == 1 else 'approvals'}"
    if not request.rules.owners_only:
        what = "an answer"
    who = f"only {_listed(able)}" if able else "nobody whom you named"
    sentences = [f"This needs {what}, and {who} could give one."]
    if approvals_needed(request, responders.index) > approvals_needed(request):
        sentences.append("A later tier of its route sets that count.")
    members = responders.members(config)
    if spent := [it.name for it in members if it.name in approvers(request)]:
        sentences.append(f"Already approved: {_listed(spent)}.")
    if paired := [it.name for it in present if it.name not in (*able, *approvers(request))]:
        sentences.append(f"Counted as one with someone who has approved: {_listed(paired)}.")
    covered = {name for person in present for name in responders.counts_for(person)}
    if away := [it.name for it in members if it.name not in covered | counted]:
        sentences.append(f"Away, with nobody to stand in: {_listed(away)}.")
    raise _refused(" ".join((*sentences, "Name more people.")))


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _refused(message: str) -> InvalidInputError:
    return InvalidInputError(message, param="to")
