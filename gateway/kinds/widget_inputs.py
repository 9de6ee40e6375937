"""An input with actions. Each opens a widget, which stands in for the default form."""

from gateway.kinds.base import Choice, Controls, OpenPage, refuse_repeats
from gateway.kinds.labels import OPENS, button_labels
from gateway.kinds.widgets import check_data, widget_page
from gateway.model.cards import Aside
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload
from gateway.model.responses import Outcome, Response, Verdict
from gateway.text.wording import Words


def check_actions(payload: Payload) -> None:
    actions = payload.actions or ()
    refuse_repeats((action.id for action in actions), "actions[{}].id")
    for position, action in enumerate(actions):
        if action.widget is None:
            message = "An input is answered with data, so each of its actions needs a widget."
            raise InvalidInputError(message, param=f"actions[{position}].widget")


def read(payload: Payload, response: Response) -> Outcome:
    actions = {action.id: action for action in payload.actions or ()}
    if response.action_id not in actions:
        message = f"This input is answered with data and an actionId, one of: {', '.join(actions)}."
        raise InvalidResponseError(message, param="actionId", detail={"actions": list(actions)})
    check_data(payload, actions[response.action_id], response.data)
    return Outcome(verdict=Verdict.SUBMITTED, label=actions[response.action_id].label)


def controls(payload: Payload, say: Words) -> Controls:
    actions = payload.actions or ()
    labels = button_labels([action.label for action in actions])
    choices = tuple(
        Choice(f"a{position}", f"{OPENS} {labels[position]}", action.style)
        for position, action in enumerate(actions)
    )
    key = say("card.picks", approves=False, denies=False, opens=True)
    return Controls((Aside(key),), (choices,))


def choose(payload: Payload, code: str) -> OpenPage | None:
    pages = {
        f"a{position}": widget_page(position) for position in range(len(payload.actions or ()))
    }
    return pages.get(code)
