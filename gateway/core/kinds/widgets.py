"""Actions that open a widget: what a request with them may hold, and what data answers it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import StrictInt, ValidationError

from gateway.core.kinds.base import OpenPage, refuse_repeats
from gateway.infra.forms.schemas import load_schema
from gateway.model.capabilities import Share
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.json_model import JsonModel, Maybe, Remark, item_limit
from gateway.model.payload import (
    BRAIN_WIDGET_PREFIX,
    FORM_WIDGET,
    REVIEW_WIDGET,
    Action,
    Payload,
    Widget,
)
from gateway.model.responses import Outcome, Verdict

# Each of these would let a request be answered with data that no widget has given.
_NOT_WITH_A_WIDGET = ("editable", "remember", "capability")

_MOST_ITEMS = 200


@dataclass(frozen=True, slots=True)
class ReviewItem:
    id: str | int
    title: str
    text: str
    facts: Mapping[str, Any]  # all else that it holds, since nothing may be decided unseen


class _ItemVerdict(JsonModel):
    id: str | StrictInt
    verdict: Literal["approved", "denied"]
    note: Maybe[Remark] = None


class _Review(JsonModel):
    """The `data` of an answer."""

    items: Annotated[tuple[_ItemVerdict, ...], item_limit(None)]

    def narrow(self, approval: Outcome) -> Outcome:
        """A denied item changes the verdict, so a caller who tests for `approved` is safe."""
        share = Share(n=sum(it.verdict == "approved" for it in self.items), of=len(self.items))
        if share.n == share.of:
            return approval
        if share.n == 0:
            return Outcome(verdict=Verdict.DENIED, label="Denied every item", quote=approval.quote)
        label = f"Approved {share.n} of {share.of}"
        return Outcome(
            verdict=Verdict.APPROVED_PART, label=label, quote=approval.quote, approved=share
        )


def check_widgets(payload: Payload, in_the_brain: Collection[str]) -> None:
    if not payload.has_widget:
        return
    for name in _NOT_WITH_A_WIDGET:
        if getattr(payload, name) is not None:
            raise InvalidInputError(f"{name} does not go with a widget.", param=name)
    schema = payload.response_schema
    if schema is not None and load_schema(schema).has_secret:
        message = "A widget cannot take a secret. Ask for that with an input that has no actions."
        raise InvalidInputError(message, param="responseSchema")
    if schema is not None:
        load_schema(schema).check_answerable()
    for position, widget in _widgets(payload):
        where = f"actions[{position}].widget"
        if widget.file == REVIEW_WIDGET:
            items_of(widget, f"{where}.input.items")
        elif widget.file == FORM_WIDGET and schema is None:
            raise InvalidInputError(
                f"{FORM_WIDGET} needs a responseSchema.", param="responseSchema"
            )
        elif widget.file != FORM_WIDGET and widget.brain_name not in in_the_brain:
            known = ", ".join(
                [FORM_WIDGET, REVIEW_WIDGET, *(BRAIN_WIDGET_PREFIX + name for name in in_the_brain)]
            )
            message = f"{where}.file must be one of: {known}. Add your own as widgets/<name>.html."
            raise InvalidInputError(message, param=f"{where}.file")


def items_of(widget: Widget, param: str = "input.items") -> list[ReviewItem]:
    given = widget.input.get("items")
    if not isinstance(given, list) or not 1 <= len(given) <= _MOST_ITEMS:
        raise InvalidInputError(f"{param} must be a list of 1 to {_MOST_ITEMS} items.", param=param)
    items = [_item(each, position, param) for position, each in enumerate(given)]
    refuse_repeats((str(item.id) for item in items), param + "[{}].id")
    return items


def widget_page(position: int) -> OpenPage:
    return OpenPage(f"/widgets/{position}")


def page_that_approves(payload: Payload, approving: Action) -> int | None:
    """The position of the widget on whose page this action is pressed, if it is not on the card.

    Only a widget's page shows its `input`, so a yes that covers it must come from there.
    """
    if approving.widget:
        return (payload.actions or ()).index(approving)
    with_input = [position for position, widget in _widgets(payload) if widget.input]
    reviews = [position for position, widget in _widgets(payload) if widget.file == REVIEW_WIDGET]
    return next(iter(reviews or with_input), None)


def as_pressed_on_its_page(payload: Payload, approving: Action) -> Action:
    """The approving action, with the widget of the page on which it is pressed."""
    page = page_that_approves(payload, approving)
    if page is None:
        return approving
    return approving.model_copy(update={"widget": (payload.actions or ())[page].widget})


def check_all_is_shown(
    payload: Payload, approving: Action, error: type[InvalidInputError | InvalidResponseError]
) -> None:
    """Raise `error` if this action would approve the items of a review that it does not show."""
    shown = as_pressed_on_its_page(payload, approving).widget
    for position, widget in _widgets(payload):
        if widget.file == REVIEW_WIDGET and widget != shown:
            where = f"actions[{position}].widget"
            message = (
                f"The action {approving.id} would approve the items of {where} unseen. "
                "Put all the items in one review, and approve from that."
            )
            raise error(message, param=where)


def check_data(payload: Payload, action: Action, data: Mapping[str, Any] | None) -> _Review | None:
    """Raise unless the data may go with this action. Gives the review, if that is what it is."""
    if data is None:
        if action.widget:
            message = f"The action {action.id} opens a widget, so its answer needs data."
            raise InvalidResponseError(message, param="data")
        return None
    if not payload.has_widget:
        return None
    review = _as_review(payload, action, data)
    if payload.response_schema is not None:
        load_schema(payload.response_schema).check(data)
    return review


def reviewed_in(payload: Payload, action: Action, data: Mapping[str, Any]) -> Widget | None:
    """The review that this data answers. A plain action can be sent from any widget's page."""
    widgets = [action.widget] if action.widget else [widget for _, widget in _widgets(payload)]
    reviews = [widget for widget in widgets if widget.file == REVIEW_WIDGET]
    for widget in reviews:
        if _fits(widget, data):
            return widget
    return reviews[0] if reviews and len(reviews) == len(widgets) else None


def _as_review(payload: Payload, action: Action, data: Mapping[str, Any]) -> _Review | None:
    widget = reviewed_in(payload, action, data)
    return _read_review(widget, data) if widget else None


def _fits(review: Widget, data: Mapping[str, Any]) -> bool:
    try:
        _read_review(review, data)
    except InvalidResponseError:
        return False
    return True


def _read_review(widget: Widget, data: Mapping[str, Any]) -> _Review:
    try:
        review = _Review.model_validate(data)
    except ValidationError as faults:
        fault = faults.errors()[0]
        where = ".".join(map(str, ("data", *fault["loc"][:3])))
        shape = 'A review is {"items": [{"id", "verdict": "approved" or "denied", "note"}]}'
        # Pydantic's own message for this fault would name our class.
        wrong = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
        raise InvalidResponseError(f"{where}: {wrong}. {shape}.", param="data") from None
    if [it.id for it in review.items] != [item.id for item in items_of(widget)]:
        message = "data.items must decide every item once, by its id, in the order asked."
        raise InvalidResponseError(message, param="data")
    return review


def _widgets(payload: Payload) -> Iterator[tuple[int, Widget]]:
    for position, action in enumerate(payload.actions or ()):
        if action.widget:
            yield position, action.widget


def _item(given: Any, position: int, param: str) -> ReviewItem:
    where = f"{param}[{position}]"
    fields = {"title": given} if isinstance(given, str) else given
    if not isinstance(fields, dict) or not any(fields.values()):
        raise InvalidInputError(f"{where} must be text, or an object, and not empty.", param=where)
    facts = dict(fields)
    item_id = facts.pop("id", position + 1)
    if type(item_id) not in (str, int):
        raise InvalidInputError(f"{where}.id must be text or a whole number.", param=f"{where}.id")
    title = _pop_text(facts, "title") or _pop_text(facts, "label") or str(item_id)
    return ReviewItem(item_id, title, _pop_text(facts, "text"), facts)


def _pop_text(facts: dict[str, Any], name: str) -> str:
    return facts.pop(name) if isinstance(facts.get(name), str) else ""
