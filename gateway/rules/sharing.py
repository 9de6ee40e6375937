"""A row for an export that leaves the deployment."""

from gateway.kinds import KINDS
from gateway.model.responses import Response
from gateway.model.rows import FullRow


def shareable(row: FullRow) -> FullRow:
    """It tells who filled in a form and when, and nothing of what they entered."""
    if not KINDS[row.kind].is_form:
        return row
    response, outcome = row.response, row.outcome
    without_values = {
        "input_used": None,
        "response": response and Response(action_id=response.action_id),
        "outcome": outcome and outcome.model_copy(update={"quote": None}),
        "votes": (),
        "advice": (),
    }
    return row.model_copy(update=without_values)
