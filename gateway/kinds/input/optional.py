"""A clarification with a fallback, which a person may take instead of filling it in."""

from gateway.kinds.base import Choice, Controls
from gateway.kinds.input.plain import PlainForm
from gateway.model.errors import InvalidResponseError
from gateway.model.intents import BEST_JUDGMENT, STOP_ASKING
from gateway.model.responses import Outcome, Response, Verdict
from gateway.text.wording import Words

_ACTIONS = {"best": BEST_JUDGMENT, "stop": STOP_ASKING}  # by their buttons' codes
_LABELS = {BEST_JUDGMENT: "Use best judgment", STOP_ASKING: "Stop asking me"}


class OptionalForm(PlainForm):
    def read(self, response: Response) -> Outcome:
        if response.action_id not in _LABELS:
            return super().read(response)
        if response.data is not None:
            message = f"The gateway fills in the values of {response.action_id}. Send no data."
            raise InvalidResponseError(message, param="data")
        return Outcome(verdict=Verdict.SUBMITTED, label=_LABELS[response.action_id])

    def controls(self, say: Words) -> Controls:
        ways_out = tuple(
            Choice(code, say(f"clarifications.{action}")) for code, action in _ACTIONS.items()
        )
        return Controls((), (ways_out,))

    def choose(self, code: str) -> Response | None:
        return Response(action_id=_ACTIONS[code]) if code in _ACTIONS else None
