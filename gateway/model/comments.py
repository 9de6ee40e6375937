"""What is said about a request while it waits. A comment decides nothing."""

from gateway.model.json_model import JsonModel, Maybe, Time

LONGEST_COMMENT = 4000


class CommentRow(JsonModel):
    """A comment as callers see it."""

    by: str
    at: Time
    text: str
    name: Maybe[str] = None  # an agent's name, which reads better than its id
    from_asker: Maybe[bool] = None
    question: Maybe[bool] = None  # it is put to the asker, which said that it answers questions


class Comment(CommentRow):
    surface: str
    typed_under: Maybe[str] = None  # the id of the card in whose chat it can already be read
    receipt: Maybe[str] = None  # by which a repeat of the call that added it is known

    @property
    def row(self) -> CommentRow:
        shown = {name: getattr(self, name) for name in CommentRow.model_fields}
        return CommentRow.model_construct(**shown)


class Thread(JsonModel):
    """A request's comments as they are stored, the oldest first."""

    comments: tuple[Comment, ...]
