"""Released, and so kept: `WidgetForm` as functions."""

from gateway.kinds.base import Controls, OpenPage
from gateway.kinds.input.widget import WidgetForm, check_actions
from gateway.model.payload import Payload
from gateway.model.responses import Outcome, Response
from gateway.text.wording import Words

__all__ = ["check_actions", "choose", "controls", "read"]


def read(payload: Payload, response: Response) -> Outcome:
    return WidgetForm(payload).read(response)


def controls(payload: Payload, say: Words) -> Controls:
    return WidgetForm(payload).controls(say)


def choose(payload: Payload, code: str) -> OpenPage | None:
    return WidgetForm(payload).choose(code)
