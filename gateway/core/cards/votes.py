"""Card lines for the votes, advice and approvals that a request has had so far."""

from collections.abc import Iterator, Sequence

from gateway.core.cards.lines import granted_line
from gateway.core.kinds import read_response
from gateway.core.kinds.approval import schema_of_edits
from gateway.core.kinds.input import schema_of
from gateway.core.logic.tiers import approvals_needed, current_responders, is_delegated
from gateway.core.logic.votes import approvals_missing, granted_by_all, noted_approvals
from gateway.infra.forms.showing import change_lines, changes, value_lines
from gateway.infra.text.escaping import quotable
from gateway.infra.text.markdown import plain_spans
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Quoted, Said
from gateway.model.requests import Request
from gateway.model.responses import Advice, Response, Verdict, Vote
from gateway.model.settings import Person


def approvals_so_far(request: Request, say: Words) -> Iterator[Block]:
    if request.votes_and_advice.restored and request.rules.owners_only:
        yield Said.bold(say("card.restored"))
    if approvals_needed(request) > 1:
        yield Said.bold(approvals_line(request, say))
    if granted := granted_by_all(request):
        yield Aside(granted_line("grants.so_far", granted, say))
    if request.rules.not_by:
        yield Aside(say("card.not_by", people=request.rules.not_by))


def backup_blocks(request: Request, reader: Person | None, say: Words) -> Iterator[Block]:
    """Tells a backup, in their own DM, why they are asked."""
    if reader and (absent := current_responders(request).stood_in_for(reader)):
        yield Aside(say("card.standing_in", absent=[person.name for person in absent]))


def approvals_line(request: Request, say: Words) -> str:
    needed, so_far = approvals_needed(request), approvers_in_words(request, say)
    return say("card.approvals", needed=needed, so_far=so_far, by_rule=is_delegated(request))


def approvers_in_words(request: Request, say: Words) -> list[str]:
    votes = request.votes_and_advice.votes if request.rules.owners_only else ()
    return [name_in_words(vote.by, vote.stands_in_for, say) for vote in votes]


def name_in_words(name: str, stands_in_for: Sequence[str] | None, say: Words) -> str:
    """A backup's name says for whom they answered."""
    return say("card.backup", name=name, absent=stands_in_for) if stands_in_for else name


def approval_counted_line(request: Request, say: Words) -> str:
    """What someone is told whose approval was one of several."""
    missing = approvals_missing(request)
    return say("chat.approval_counted", missing=missing, by_rule=is_delegated(request))


def advice_so_far(request: Request, say: Words) -> Iterator[Block]:
    for opinion in opinions_of(request):
        words = plain_spans(opinion_text(request, opinion, say))
        yield Aside(opinion_heading(request, opinion, bool(words), say))
        if words:
            yield Quoted(words)


def opinions_of(request: Request) -> list[Vote | Advice]:
    """What machines, earlier tiers and approvers' notes have said, oldest first."""
    opinions: list[Vote | Advice] = list(request.votes_and_advice.advice)
    if not request.rules.owners_only:
        opinions += request.votes_and_advice.votes
    elif not _outcome_holds_the_notes(request):
        opinions += noted_approvals(request)
    return sorted(opinions, key=lambda opinion: opinion.at)


def opinion_heading(request: Request, opinion: Vote | Advice, has_words: bool, say: Words) -> str:
    name = opinion.name or opinion.by.removeprefix("key:").removeprefix("webhook:")
    by = quotable(name_in_words(name, opinion.stands_in_for, say))
    if _is_an_approval(request, opinion):
        return say("notes.heading", by=by, counts=opinion in request.votes_and_advice.votes)
    if isinstance(opinion, Advice) and opinion.escalated:
        return say("card.escalated", by=by, has_note=has_words)
    return say(
        "card.opinion", by=by, confidence=opinion.confidence, counts=isinstance(opinion, Vote)
    )


def opinion_text(request: Request, opinion: Vote | Advice, say: Words) -> str:
    note = opinion.response.note if opinion.response else None
    if _is_an_approval(request, opinion):
        return note or ""
    answer = _answer_in_words(request, opinion.response, say) if opinion.response else None
    if request.payload.intent:  # what is entered there stays off cards
        note = None
    if isinstance(opinion, Advice) and opinion.escalated:
        advice = opinion.advice or answer
        parts = (
            opinion.reason,
            advice and f"{say('card.advice')} {advice}",
            note,
            opinion.rationale,
        )
        return "\n".join(filter(None, parts))
    return "\n".join(filter(None, (answer, note, opinion.rationale)))


def _outcome_holds_the_notes(request: Request) -> bool:
    verdict = request.resolution.outcome.verdict if request.resolution else None
    return verdict in (Verdict.APPROVED, Verdict.APPROVED_PART)


def _is_an_approval(request: Request, opinion: Vote | Advice) -> bool:
    return isinstance(opinion, Vote) and request.rules.owners_only


def _answer_in_words(request: Request, response: Response, say: Words) -> str | None:
    """The answer with its data, so that advice to approve 95 does not read as approving 120."""
    payload, data = request.payload, response.data
    outcome = read_response(request.kind, payload, response)
    if response.action_id is None:
        return outcome.quote
    if data is None or payload.intent:
        return outcome.label
    if editable := payload.editable:
        lines = change_lines(changes(schema_of_edits(editable).form, editable.values, data))
    else:
        lines = value_lines(schema_of(payload).form if payload.response_schema else None, data)
    if not lines:
        return outcome.label
    return "\n".join((say("forms.advised", label=outcome.label), *lines))
