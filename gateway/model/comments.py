"""What is said about a request while it waits. A comment decides nothing."""

from typing import Any

from gateway.model.json_model import JsonModel, Maybe, Time

LONGEST_COMMENT = 4000


class CommentRow(JsonModel):
    """A comment as callers see it."""

    by: str
    at: Time
    text: str
    name: Maybe[str] = None  # for an agent or a person's assistant, what to call it
    from_asker: Maybe[bool] = None
    question: Maybe[bool] = None  # it is put to the asker, which said that it answers questions
    answered: Maybe[bool] = None  # of a question


class Comment(CommentRow):
    surface: str
    typed_under: Maybe[str] = None  # the id of the card in whose chat it can already be read
    receipt: Maybe[str] = None  # by which a repeat of the call that added it is known

    @property
    def row(self) -> CommentRow:
        shown = {name: getattr(self, name) for name in CommentRow.model_fields}
        return CommentRow.model_construct(**shown)

    @property
    def step_detail(self) -> dict[str, Any]:
        return self.model_dump(include={"text", "from_asker", "question"})


class Thread(JsonModel):
    """A request's comments as they are stored, the oldest first."""

    comments: tuple[Comment, ...]
