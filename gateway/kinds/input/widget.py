"""An input with actions. Each opens a widget, which stands in for the default form."""

from gateway.kinds.base import Choice, Controls, OpenPage, refuse_repeats
from gateway.kinds.input.plain import PlainForm
from gateway.kinds.labels import OPENS, button_labels
from gateway.kinds.widgets import check_data, widget_page
from gateway.model.cards import Aside
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Action, Payload
from gateway.model.responses import Outcome, Response, Verdict
from gateway.text.wording import Words


def check_actions(payload: Payload) -> None:
    actions = payload.actions or ()
    refuse_repeats((action.id for action in actions), "actions[{}].id")
    for position, action in enumerate(actions):
        if action.widget is None:
            message = "An input is answered with data, so each of its actions needs a widget."
            raise InvalidInputError(message, param=f"actions[{position}].widget")


class WidgetForm(PlainForm):
    def read(self, response: Response) -> Outcome:
        actions = {action.id: action for action in self._actions}
        if response.action_id not in actions:
            ids = ", ".join(actions)
            message = f"This input is answered with data and an actionId, one of: {ids}."
            raise InvalidResponseError(message, param="actionId", detail={"actions": list(actions)})
        action = actions[response.action_id]
        check_data(self.payload, action, response.data)
        return Outcome(verdict=Verdict.SUBMITTED, label=action.label)

    def controls(self, say: Words) -> Controls:
        labels = button_labels([action.label for action in self._actions])
        choices = tuple(
            Choice(f"a{position}", f"{OPENS} {labels[position]}", action.style)
            for position, action in enumerate(self._actions)
        )
        key = say("card.picks", approves=False, denies=False, opens=True)
        return Controls((Aside(key),), (choices,))

    def choose(self, code: str) -> OpenPage | None:
        for position in range(len(self._actions)):
            if code == f"a{position}":
                return widget_page(position)
        return None

    @property
    def _actions(self) -> tuple[Action, ...]:
        return self.payload.actions or ()
