"""Counting votes and approvals: whether an answer settles a request, or is one of several."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any

from gateway.core.kinds import read_response
from gateway.core.logic.edits import values_in
from gateway.core.logic.tiers import (
    approvals_needed,
    could_decide,
    current_responders,
    deciding_responders,
    responders_so_far,
)
from gateway.infra.forms.fields import same
from gateway.model.actors import Actor, AgentActor, FrontEndActor, PersonActor, SupervisorActor
from gateway.model.capabilities import Granted
from gateway.model.errors import AlreadyVotedError, NothingInCommonError
from gateway.model.requests import Request, Resolution
from gateway.model.responses import APPROVING, Advice, Response, Verdict, Vote
from gateway.model.settings import Config, Person

_COMMENTARY = {"note", "confidence", "rationale"}
# Approvals of one grant request add up even if these differ: the grant is what they share.
_TERMS = {"capabilities", "life_hours"}

_BETWEEN_NOTES = "\n\n"


class Standing(Enum):
    SETTLED = auto()
    OPEN = auto()
    DEADLOCKED = auto()  # nobody who is left in this tier could settle it


@dataclass(frozen=True, slots=True)
class CountedAnswer:
    request: Request  # with this answer among its votes or advice, if it is kept
    standing: Standing


def count_answer(
    request: Request,
    actor: Actor,
    response: Response,
    verdict: Verdict,
    config: Config,
    now: datetime,
) -> CountedAnswer:
    """Count an answer whose actor has passed the access check and whose response is valid."""
    fields = {
        **attribution(request, actor, now),
        "response": response,
        "confidence": response.confidence,
        "rationale": response.rationale,
    }
    if isinstance(actor, PersonActor):
        if verdict in APPROVING and approvals_needed(request) > 1:
            return _count_approval(request, Vote(**fields), config)
        return CountedAnswer(request, Standing.SETTLED)
    if isinstance(actor, AgentActor | FrontEndActor) or not request.rules.is_routed:
        return CountedAnswer(request, Standing.SETTLED)
    confident = (response.confidence or 0) >= current_responders(request).stage.min_confidence
    counts = confident or not isinstance(actor, SupervisorActor)
    return _count_machine_vote(request, Vote(**fields) if counts else Advice(**fields), config)


def attribution(request: Request, actor: Actor, now: datetime) -> dict[str, Any]:
    """The fields of a vote or advice that say who gave it, and when."""
    return {
        "by": actor.name,
        "stands_in_for": names_stood_in_for(request, actor),
        "name": actor.agent.name if isinstance(actor, AgentActor) else None,
        "via": actor.vouched_by if isinstance(actor, PersonActor) else None,
        "tier": request.tier,
        "at": now,
    }


def names_stood_in_for(request: Request, actor: Actor) -> tuple[str, ...] | None:
    """Those in whose place the actor answers. An answer that a grant repeats is the giver's own."""
    if not isinstance(actor, PersonActor) or actor.grant_id:
        return None
    absent = deciding_responders(request).stood_in_for(actor.person)
    return tuple(person.name for person in absent) or None


def with_opinion(request: Request, opinion: Vote | Advice) -> Request:
    so_far = request.votes_and_advice
    if isinstance(opinion, Vote):
        return _updated(request, votes=(*so_far.votes, opinion))
    return _updated(request, advice=(*so_far.advice, opinion))


def approvers(request: Request) -> list[str]:
    """The people whose approval stands, in order. No machine votes on what they decide."""
    return [vote.by for vote in request.votes_and_advice.votes] if request.rules.owners_only else []


def approvals_missing(request: Request) -> int:
    return approvals_needed(request) - len(approvers(request))


def has_approved(request: Request, person: Person) -> bool:
    """In person, or through their backup, or as the one for whom they stand in."""
    if not approvers(request):
        return False
    return current_responders(request).is_counted(person, request.votes_and_advice.votes)


def has_responded(request: Request, name: str) -> bool:
    """Whether this machine has already voted or advised in the current tier."""
    opinions = request.votes_and_advice.in_tier(request.tier)
    return any(name in (opinion.by, opinion.via) for opinion in opinions)


def has_brought_its_approval(request: Request, webhook: str) -> bool:
    """Whether the tier names this webhook only for an approval that it has already brought."""
    is_recalled = webhook in current_responders(request).stage.recalled
    return is_recalled and any(vote.via == webhook for vote in request.votes_and_advice.votes)


def noted_approvals(request: Request) -> list[Vote]:
    """The approvals that came with a note, oldest first, whether or not they still count."""
    so_far = request.votes_and_advice
    approvals = (*so_far.cleared, *so_far.votes) if request.rules.owners_only else ()
    return sorted((vote for vote in approvals if vote.response.note), key=lambda vote: vote.at)


def with_every_note(request: Request, resolution: Resolution) -> Resolution:
    """The last approval closes the request for all, so it carries every approver's note."""
    noted, response = noted_approvals(request), resolution.response
    if response is None or all(
        vote.by == resolution.by and vote.response.note == response.note for vote in noted
    ):
        return resolution
    note = "\n".join(_note_with_author(request, vote) for vote in noted)
    return resolution.model_copy(
        update={
            "response": response.model_copy(update={"note": note}),
            "outcome": resolution.outcome.model_copy(update={"quote": note}),
        }
    )


def granted_by_all(request: Request) -> Granted | None:
    """The terms that every approval shares. None before the first, and for other kinds."""
    responses = (vote.response for vote in request.votes_and_advice.votes)
    outcomes = (read_response(request.kind, request.payload, each) for each in responses)
    grants = [outcome.granted for outcome in outcomes if outcome.granted]
    if not grants:
        return None
    common = set.intersection(*(set(granted.capabilities) for granted in grants))
    return Granted(
        capabilities=tuple(name for name in grants[0].capabilities if name in common),
        life_hours=min(granted.life_hours for granted in grants),
    )


def narrowed_to_shared_terms(request: Request, response: Response) -> Response:
    """The latest approval, which is among the request's votes, cut down to what all share."""
    granted = granted_by_all(request)
    if granted is None:
        return response
    if not granted.capabilities:
        raise NothingInCommonError(
            "None of these capabilities is among those approved so far. Include one, or deny it.",
            param="capabilities",
        )
    terms = {"capabilities": granted.capabilities, "life_hours": granted.life_hours}
    return response.model_copy(update=terms)


def after_restore(request: Request) -> Request:
    """Clear a restored request's approvals, which may have changed or been used since."""
    so_far = request.votes_and_advice
    if approvers(request):
        return _updated(request, restored=True, votes=(), cleared=(*so_far.cleared, *so_far.votes))
    return _updated(request, restored=True)


def without_lapsed_approvals(request: Request, config: Config) -> Request:
    """Clear the approvals of those who have since left the config, or the group that was asked."""
    so_far = request.votes_and_advice
    if not approvers(request):
        return request
    lapsed = [vote for vote in so_far.votes if not _still_stands(request, vote, config)]
    if not lapsed:
        return request
    standing = tuple(vote for vote in so_far.votes if vote not in lapsed)
    return _updated(request, votes=standing, cleared=(*so_far.cleared, *lapsed))


def _still_stands(request: Request, vote: Vote, config: Config) -> bool:
    """A backup's approval outlasts the absence, but not their being that person's backup."""
    person = config.listed(vote.by)
    if person is None:
        return False
    absent = filter(None, map(config.listed, vote.stands_in_for or ()))
    person = replace(person, stands_in_for=tuple(it for it in absent if it.backup == person.name))
    was_asked = any(
        responders.names(person) or vote.via in responders.stage.vouching_for_anyone
        for responders in responders_so_far(request)
    )
    return was_asked and could_decide(request, person)


def _count_approval(request: Request, vote: Vote, config: Config) -> CountedAnswer:
    """Approvals add up only if they are of the same thing, and by people who may still give one."""
    so_far = request.votes_and_advice

    def still_counts(earlier: Vote) -> bool:
        changed_their_terms = earlier.by == vote.by and _terms(earlier) != _terms(vote)
        is_of_the_same = _agree(request, earlier, vote) and not changed_their_terms
        return is_of_the_same and _still_stands(request, earlier, config)

    votes = _one_for_each_webhook(filter(still_counts, so_far.votes))
    cleared = (*so_far.cleared, *(earlier for earlier in so_far.votes if earlier not in votes))
    if all(earlier.by != vote.by for earlier in votes):
        votes = (*votes, vote)
    else:
        note = vote.response.note
        votes = tuple(_with_further_note(it, note) if it.by == vote.by else it for it in votes)
    request = _updated(request, votes=votes, cleared=cleared)
    if approvals_missing(request) <= 0:
        return CountedAnswer(request, Standing.SETTLED)
    given = {f"person:{name}" for it in votes for name in it.counts_for}
    given.update(it.via for it in votes if it.via)
    more_could = not given.issuperset(current_responders(request).approvers(config))
    return CountedAnswer(request, Standing.OPEN if more_could else Standing.DEADLOCKED)


def _one_for_each_webhook(votes: Iterable[Vote]) -> tuple[Vote, ...]:
    """`check_access` refuses a webhook's second approval, but a stored request may hold one."""
    return tuple({vote.via or vote.by: vote for vote in votes}.values())


def _with_further_note(vote: Vote, note: str | None) -> Vote:
    """A repeated approval counts once, but what it says is added, unless it is a retry."""
    earlier = vote.response.note
    if not note or _set_apart(note) in _set_apart(earlier or ""):
        return vote
    both = _BETWEEN_NOTES.join(filter(None, (earlier, note)))
    return vote.model_copy(update={"response": vote.response.model_copy(update={"note": both})})


def _set_apart(text: str) -> str:
    return f"{_BETWEEN_NOTES}{text}{_BETWEEN_NOTES}"


def _count_machine_vote(request: Request, opinion: Vote | Advice, config: Config) -> CountedAnswer:
    for earlier in request.votes_and_advice.in_tier(request.tier):
        if earlier.by != opinion.by:
            continue
        if earlier.response == opinion.response:  # a retry
            return CountedAnswer(request, Standing.OPEN)
        raise AlreadyVotedError("This credential has already cast its one vote in this tier.")
    request = with_opinion(request, opinion)
    responders = current_responders(request)
    voters = [name for name in responders.voters() if _is_in_config(name, config)]
    votes = [vote for vote in request.votes_and_advice.votes if vote.tier == request.tier]
    tally = Counter(_comparable(vote.response) for vote in votes if vote.by in voters)
    most = max(tally.values(), default=0)
    if most >= responders.votes_needed():
        return CountedAnswer(request, Standing.SETTLED)
    yet_to_vote = [voter for voter in voters if not has_responded(request, voter)]
    if most + len(yet_to_vote) >= responders.votes_needed():
        return CountedAnswer(request, Standing.OPEN)
    # If the machines are only unsure, the tier's people decide. If they disagree, it moves up.
    stays = len(tally) <= 1 and responders.has_people(config)
    return CountedAnswer(request, Standing.OPEN if stays else Standing.DEADLOCKED)


def _is_in_config(machine: str, config: Config) -> bool:
    """A tier may go on naming a key or a webhook that has been removed."""
    sort, _, name = machine.partition(":")
    return name in config.webhooks if sort == "webhook" else config.key(name) is not None


def _agree(request: Request, one: Vote, other: Vote) -> bool:
    if editable := request.payload.editable:
        return same(values_in(editable, one.response), values_in(editable, other.response))
    return _comparable(one.response) == _comparable(other.response)


def _comparable(response: Response) -> str:
    """What two answers must share to agree. It ignores the order of ticks and the case of text."""
    fields = response.model_dump(mode="json", by_alias=False, exclude=_COMMENTARY | _TERMS)
    if response.custom_reply is not None:
        fields["custom_reply"] = _plain(response.custom_reply)
    if response.answers is not None:
        fields["answers"] = [
            [sorted(a.selected or ()), _plain(a.text or "")] for a in response.answers
        ]
    return json.dumps(fields, sort_keys=True)


def _terms(vote: Vote) -> dict[str, Any]:
    return vote.response.model_dump(include=_TERMS)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _note_with_author(request: Request, vote: Vote) -> str:
    """Further lines are indented, so that none can pass for another person's."""
    earlier = ", with an earlier approval" if vote in request.votes_and_advice.cleared else ""
    first, *rest = (vote.response.note or "").splitlines()
    return "\n".join((f"{vote.by}{earlier}: {first}", *(line and f"  {line}" for line in rest)))


def _updated(request: Request, **changes: object) -> Request:
    return replace(request, votes_and_advice=request.votes_and_advice.model_copy(update=changes))
