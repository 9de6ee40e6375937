"""The page on which an owner gives an allowance."""

from typing import Any

from fastapi import Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import as_shape
from gateway.core.http.routing import path_id
from gateway.features.grants.allowances import give_allowance
from gateway.features.grants.logic import check_may_govern
from gateway.features.reports.service import allowance_like
from gateway.frontends.inbox.forms import Form, control_name, data_from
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
    def form_page(visit: Visit, typed: Form, error: InvalidDataError | None = None) -> Response:
        facts = {"schema": _FORM, "typed": typed, "error": error}
        return site.page("status/allowance.html", visit, error.status if error else 200, **facts)

    @site.private("GET /status/allowance")
    async def show(visit: Visit) -> Response:
        check_may_govern(visit.actor)
        return form_page(visit, Form())

    @site.private("GET /status/allowance/like/{id}")
    async def show_filled_in(visit: Visit) -> Response:
        """The address names a request, and not the terms, so that no link can write them."""
        check_may_govern(visit.actor)
        terms = await allowance_like(ctx, visit.actor, path_id(visit.request))
        return form_page(visit, _filled_with(terms.to_json() if terms else {}))

    @site.private("POST /status/allowance")
    async def give(visit: Visit) -> Response:
        check_may_govern(visit.actor)
        try:
            entered = data_from(load_schema(_FORM), visit.form)
            await give_allowance(ctx, visit.actor, _new_grant(entered))
        except InvalidDataError as error:
            return form_page(visit, visit.form, error)
        except InvalidInputError as error:
            return form_page(visit, visit.form, InvalidDataError([_fault_of(error)]))
        return site.redirect("/status?allowed=1")


def _filled_with(values: dict[str, str]) -> Form:
    names = enumerate(_FORM["properties"])
    return Form(tuple((control_name(at), values[name]) for at, name in names if name in values))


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
