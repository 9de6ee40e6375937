"""A widget: the page that an action opens, where its answer is put together."""

from typing import Any

from pydantic import Field

from gateway.model.wire import Name, Wire

FORM = "ui://engine/form"
REVIEW = "ui://engine/review"
IN_THE_BRAIN = "ui://brain/"


class Widget(Wire):
    file: Name = Field(description=f"{FORM}, {REVIEW}, or {IN_THE_BRAIN}<name>.")
    input: dict[str, Any] = Field(default_factory=dict)

    @property
    def brain_name(self) -> str | None:
        """A key of `Brain.widgets`. It is never used as a path."""
        return self.file.removeprefix(IN_THE_BRAIN) if self.file.startswith(IN_THE_BRAIN) else None
