"""`ui://engine/review`: a list of items, each approved or denied by itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import StrictInt, ValidationError

from gateway.kinds.base import refuse_repeats
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.responses import Outcome, Verdict
from gateway.model.terms import Share
from gateway.model.widgets import Widget
from gateway.model.wire import Maybe, Remark, Wire, item_limit

MOST_ITEMS = 200


@dataclass(frozen=True, slots=True)
class Item:
    id: str | int
    title: str
    text: str
    facts: Mapping[str, Any]  # all else that it holds, since nothing may be decided unseen


class Ruling(Wire):
    id: str | StrictInt
    verdict: Literal["approved", "denied"]
    note: Maybe[Remark] = None


class Review(Wire):
    """The `data` of an answer."""

    items: Annotated[tuple[Ruling, ...], item_limit(None)]

    def narrow(self, approval: Outcome) -> Outcome:
        """So that a caller who tests only for `approved` cannot act on an item that was denied."""
        share = Share(n=sum(it.verdict == "approved" for it in self.items), of=len(self.items))
        if share.n == share.of:
            return approval
        if share.n == 0:
            return Outcome(verdict=Verdict.DENIED, label="Denied every item", quote=approval.quote)
        label = f"Approved {share.n} of {share.of}"
        return Outcome(
            verdict=Verdict.APPROVED_PART, label=label, quote=approval.quote, approved=share
        )


def items_of(widget: Widget, param: str = "input.items") -> list[Item]:
    given = widget.input.get("items")
    if not isinstance(given, list) or not 1 <= len(given) <= MOST_ITEMS:
        raise InvalidInputError(f"{param} must be a list of 1 to {MOST_ITEMS} items.", param=param)
    items = [_item(each, position, param) for position, each in enumerate(given)]
    refuse_repeats((str(item.id) for item in items), param + "[{}].id")
    return items


def read_review(widget: Widget, data: Mapping[str, Any]) -> Review:
    try:
        review = Review.model_validate(data)
    except ValidationError as faults:
        fault = faults.errors()[0]
        where = ".".join(map(str, ("data", *fault["loc"][:3])))
        shape = 'A review is {"items": [{"id", "verdict": "approved" or "denied", "note"}]}'
        raise InvalidResponseError(f"{where}: {fault['msg']}. {shape}.", param="data") from None
    if [ruling.id for ruling in review.items] != [item.id for item in items_of(widget)]:
        message = "data.items must decide every item once, by its id, in the order asked."
        raise InvalidResponseError(message, param="data")
    return review


def _item(given: Any, position: int, param: str) -> Item:
    where = f"{param}[{position}]"
    fields = {"title": given} if isinstance(given, str) else given
    if not isinstance(fields, dict) or not any(fields.values()):
        raise InvalidInputError(f"{where} must be text, or an object, and not empty.", param=where)
    facts = dict(fields)
    item_id = facts.pop("id", position + 1)
    if type(item_id) not in (str, int):
        raise InvalidInputError(f"{where}.id must be text or a whole number.", param=f"{where}.id")
    title = _take_text(facts, "title") or _take_text(facts, "label") or str(item_id)
    return Item(item_id, title, _take_text(facts, "text"), facts)


def _take_text(facts: dict[str, Any], name: str) -> str:
    return facts.pop(name) if isinstance(facts.get(name), str) else ""
