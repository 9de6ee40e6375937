"""Moving a request whose values have been edited to the rule that holds for them."""

from dataclasses import replace

from gateway.core import lifecycle
from gateway.core.cards.moves import move_line
from gateway.core.logic import votes
from gateway.core.logic.edits import values_edited_by
from gateway.core.transaction import Transaction
from gateway.features.revisions.logic import with_diff_withheld_if_moved
from gateway.features.rules.edits import (
    is_already_under,
    may_still_approve,
    put_under,
    rule_for_edit,
)
from gateway.features.teams.service import withdraw_cards
from gateway.model.actors import Actor
from gateway.model.events import StepType
from gateway.model.requests import Request
from gateway.model.responses import Response, Verdict, Vote


def judge_edit(
    txn: Transaction, request: Request, editor: Actor, response: Response, verdict: Verdict
) -> Request | None:
    """The request under the rule that the edit brings, or None if its rule stays as it is.

    It stores nothing, so an edit that it refuses leaves no trace.
    """
    values = values_edited_by(request, response, verdict)
    if values is None:
        return None
    rule = rule_for_edit(request, values, txn.config)
    if is_already_under(request, rule):
        return None
    moved = put_under(request, rule, editor.name, txn.config, txn.brain.policy)
    moved = with_diff_withheld_if_moved(request, moved)
    edit = Vote(**votes.attribution(request, editor, txn.now), response=response)
    so_far = moved.votes_and_advice
    # An approval that does not count stays on record, for its note and for the events so far.
    cleared = so_far.cleared if may_still_approve(moved, editor) else (*so_far.cleared, edit)
    kept = so_far.model_copy(update={"edit": edit, "cleared": cleared})
    return replace(moved, votes_and_advice=kept)


def move_after_edit(txn: Transaction, moved: Request, editor: Actor, note: str | None) -> Request:
    """Ask the people of the rule that `judge_edit` has found, and close the earlier cards."""
    where = move_line(moved, txn.say, has_reason=False)
    txn.note(moved, StepType.REROUTED, editor, note=where, reason=note or None)
    return withdraw_cards(txn, lifecycle.reroute(txn, moved, moved.stage))
