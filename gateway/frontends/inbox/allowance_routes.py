"""The page on which an owner gives an allowance."""

from typing import Any

from fastapi import Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import as_shape
from gateway.features.grants.allowances import give_allowance
from gateway.features.grants.logic import check_may_govern
from gateway.frontends.inbox.forms import data_from
from gateway.frontends.inbox.site import Site, Visit
from gateway.infra.conditions import LONGEST_EXPRESSION
from gateway.infra.forms.schemas import load_schema
from gateway.model.errors import DataFault, InvalidDataError, InvalidInputError
from gateway.model.grants import NewGrant

# Each field is named as the API's errors name it, so that an error is shown beside its field.
_FORM: dict[str, Any] = {
    "type": "object",
    "required": ["subject", "when", "lifeHours"],
    "properties": {
        "subject": {
            "type": "string",
            "title": "Who asks",
            "description": "Such as key:billing or role:support.",
        },
        "key": {
            "type": "string",
            "title": "Under which key",
            "description": "For a role, a session or a label that several keys could use.",
        },
        "when": {
            "type": "string",
            "maxLength": LONGEST_EXPRESSION,
            "title": "Condition",
            "description": 'Such as call.name == "refund" && call.arguments.eur <= 50',
        },
        "lifeHours": {"type": "number", "title": "Hours until it ends"},
        "maxCalls": {"type": "integer", "title": "Most requests"},
        "budget.atMost": {
            "type": "number",
            "title": "Budget",
            "description": "Past this total, people are asked again.",
        },
        "budget.sum": {
            "type": "string",
            "title": "What the budget adds up",
            "description": "Such as call.arguments.eur",
        },
        "budget.per": {
            "type": "string",
            "title": "Period of the budget",
            "description": "Such as 1d, for any 24 hours. Leave it blank for one budget in all.",
        },
    },
}
_HALF_A_BUDGET = "A budget needs both its size and what it adds up."


def add_allowance_routes(site: Site, ctx: AppContext) -> None:
    def form_page(visit: Visit, error: InvalidDataError | None) -> Response:
        status = error.status if error else 200
        return site.page("status/allowance.html", visit, status, schema=_FORM, error=error)

    @site.private("GET /status/allowance")
    async def show(visit: Visit) -> Response:
        check_may_govern(visit.actor)
        return form_page(visit, None)

    @site.private("POST /status/allowance")
    async def give(visit: Visit) -> Response:
        check_may_govern(visit.actor)
        try:
            entered = data_from(load_schema(_FORM), visit.form)
            await give_allowance(ctx, visit.actor, _new_grant(entered))
        except InvalidDataError as error:
            return form_page(visit, error)
        except InvalidInputError as error:
            return form_page(visit, InvalidDataError([_fault_of(error)]))
        return site.redirect("/status?allowed=1")


def _new_grant(entered: dict[str, Any]) -> NewGrant:
    fields = {name: value for name, value in entered.items() if "." not in name}
    budget = {name.partition(".")[2]: value for name, value in entered.items() if "." in name}
    for needed in ("atMost", "sum"):
        if budget and needed not in budget:
            raise InvalidInputError(_HALF_A_BUDGET, param=f"budget.{needed}")
    return as_shape({**fields, "budget": budget or None}, NewGrant)


def _fault_of(error: InvalidInputError) -> DataFault:
    """The API's message may begin with the field's name, which the page does not show."""
    name, _, rest = error.message.partition(" ")
    message = f"This {rest}" if name == error.param else error.message
    return DataFault((error.param,) if error.param else (), message)
