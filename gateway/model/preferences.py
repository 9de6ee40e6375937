"""What each person has chosen for themselves."""

from pydantic import StrictBool

from gateway.model.wire import Wire


class Preferences(Wire):
    ask_clarifying_questions: StrictBool
