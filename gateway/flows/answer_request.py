"""Answering a request. The API, a chat, the inbox and every other way in end at `apply_answer`."""

from dataclasses import asdict

from gateway.core import lifecycle
from gateway.core.cards.votes import approvers_in_words, name_in_words
from gateway.core.context import AppContext, as_stored
from gateway.core.decisions import authorize, save_and_redraw
from gateway.core.kinds import KINDS, verb_of
from gateway.core.kinds.question import LooseAnswer, read_loose_answer
from gateway.core.logic import resolutions, tiers, votes
from gateway.core.logic.edits import changes_made_by, refuse_bare_approval_after_edit
from gateway.core.logic.tiers import current_responders
from gateway.core.logic.votes import CountedAnswer, Standing
from gateway.core.transaction import Transaction
from gateway.features.agents.parent_first import lock_question_of
from gateway.features.clarifications.service import apply_stop_asking
from gateway.features.grants.service import grant_if_given
from gateway.features.rules.edits import may_still_approve
from gateway.features.rules.service import judge_edit, move_after_edit
from gateway.features.secrets.service import encrypt_secrets
from gateway.infra.forms.redaction import refuse_redacted_data
from gateway.model.actors import Actor, PersonActor
from gateway.model.events import StepType
from gateway.model.requests import Request, Resolution, Verb
from gateway.model.responses import Response, Verdict


async def answer_request(
    ctx: AppContext, actor: Actor, request_id: str, response: Response
) -> Request:
    run = ctx.heavy.runner_for(response, actor)
    stored = await run(lambda: as_stored(ctx, actor, response))
    return await ctx.write(
        lambda txn: apply_answer(txn, lifecycle.lock_request(txn, request_id), actor, stored)
    )


async def answer_as_parent(
    ctx: AppContext, actor: Actor, asker_id: str, said: LooseAnswer, request_id: str | None
) -> Request:
    """A parent names the agent that asked, and answers in plain words."""

    def answer(txn: Transaction) -> Request:
        request = lock_question_of(txn, actor, asker_id, request_id)
        authorize(txn, request, actor, Verb.ANSWER)
        response = read_loose_answer(request.payload, said)
        stored = as_stored(ctx, actor, response)
        return apply_answer(txn, request, actor, stored)

    return await ctx.write(answer)


def apply_answer(txn: Transaction, request: Request, actor: Actor, response: Response) -> Request:
    """The request is locked. It stays pending if this is only one of the votes that it needs."""
    authorize(txn, request, actor, verb_of(request, response))
    resolution = _read_response(txn, request, actor, response)
    verdict = resolution.outcome.verdict
    response, resolution = encrypt_secrets(txn, request, response, resolution)
    apply_stop_asking(txn, request, actor, response)  # the "Stop asking" button of a clarification
    refuse_bare_approval_after_edit(request, response, verdict)
    moved = judge_edit(txn, request, actor, response, verdict)  # by the operator's rules
    was_edited = _record_edits(txn, request, actor, response, verdict)
    if moved:
        request = move_after_edit(txn, moved, actor, response.note)
    if moved is None or may_still_approve(moved, actor):
        request = _count_answer(txn, request, actor, response, resolution)
    if was_edited:
        txn.requests.save_search_text(request)
    return request


def _count_answer(
    txn: Transaction, request: Request, actor: Actor, response: Response, resolution: Resolution
) -> Request:
    verdict = resolution.outcome.verdict
    counted = votes.count_answer(request, actor, response, verdict, txn.config, txn.now)
    resolution = _narrow_joint_grant(request, actor, response, counted, resolution)
    if counted.standing is not Standing.SETTLED:
        return _count_vote(txn, request, counted, actor, verdict, response.note)
    resolution = _name_the_absent(txn, request, actor, resolution)
    resolution = _name_every_approver(txn, request, counted, resolution)
    resolution = grant_if_given(txn, request, resolution)
    return lifecycle.close(txn, counted.request, resolution)


def _read_response(
    txn: Transaction, request: Request, actor: Actor, response: Response
) -> Resolution:
    """Check the response, and return the resolution that it would make by itself."""
    if not isinstance(actor, PersonActor):
        refuse_redacted_data(response)
    return resolutions.by_answer(request, actor, response, txn.now)


def _narrow_joint_grant(
    request: Request,
    actor: Actor,
    response: Response,
    counted: CountedAnswer,
    resolution: Resolution,
) -> Resolution:
    """Several approvers grant only what all of them approved. If that is nothing, this raises."""
    if not resolution.outcome.granted:
        return resolution
    joint = votes.narrowed_to_shared_terms(counted.request, response)
    return resolutions.by_answer(request, actor, joint, resolution.at)


def _record_edits(
    txn: Transaction, request: Request, actor: Actor, response: Response, verdict: Verdict
) -> bool:
    edits = changes_made_by(request, response, verdict)
    if edits:
        txn.note(request, StepType.EDITED, actor, changes=[asdict(it) for it in edits])
    return bool(edits)


def _name_the_absent(
    txn: Transaction, request: Request, actor: Actor, resolution: Resolution
) -> Resolution:
    """A backup's answer says for whom it was given."""
    absent = votes.names_stood_in_for(request, actor)
    if absent is None:
        return resolution
    by_name = name_in_words(resolution.by_name or actor.name, absent, txn.say)
    return resolution.model_copy(update={"by_name": by_name, "stands_in_for": absent})


def _name_every_approver(
    txn: Transaction, before: Request, counted: CountedAnswer, resolution: Resolution
) -> Resolution:
    """The last approval of several names all who gave one, and holds their notes."""
    was_one_of_several = counted.request != before
    names = approvers_in_words(counted.request, txn.say)
    if not (was_one_of_several and names):
        return resolution
    resolution = resolution.model_copy(update={"by_name": txn.say("card.names", names=names)})
    return votes.with_every_note(counted.request, resolution)


def _count_vote(
    txn: Transaction,
    before: Request,
    counted: CountedAnswer,
    actor: Actor,
    verdict: Verdict,
    note: str | None,
) -> Request:
    request = counted.request
    if request == before:  # a repeat
        return before
    is_advice = request.votes_and_advice.advice != before.votes_and_advice.advice
    step = StepType.ADVISED if is_advice else StepType.VOTED
    # A note on a form may repeat its values, and a shared export shows the timeline.
    shown = None if KINDS[request.kind].is_form else note
    absent = votes.names_stood_in_for(request, actor)
    txn.note(request, step, actor, verdict=verdict, note=shown or None, standsInFor=absent)
    if counted.standing is Standing.DEADLOCKED and _can_leave_its_tier(txn, request):
        return lifecycle.advance(txn, request, because="The tier could not settle it.")
    _ask_again_for_cleared_approvals(txn, before, request)
    return save_and_redraw(txn, request)


def _ask_again_for_cleared_approvals(txn: Transaction, before: Request, after: Request) -> None:
    """An edit clears earlier approvals, so a webhook that had brought one is asked again."""
    for webhook in current_responders(after).stage.named("webhook"):
        name = f"webhook:{webhook}"
        if votes.has_brought_its_approval(before, name) and not votes.has_brought_its_approval(
            after, name
        ):
            lifecycle.ask_webhook(txn, after, webhook)


def _can_leave_its_tier(txn: Transaction, request: Request) -> bool:
    """Machines that disagree do not end a request that the last tier's people can still answer."""
    has_people = current_responders(request).has_people(txn.config)
    return not has_people or tiers.next_stage(request, txn.config) is not None
