"""A comment as it is sent."""

from typing import Annotated

from pydantic import Field, StrictBool, StrictInt

from gateway.model.comments import LONGEST_COMMENT
from gateway.model.json_model import JsonModel, text_limit


class NewComment(JsonModel):
    text: Annotated[str, text_limit(LONGEST_COMMENT)] = Field(
        description=f"At most {LONGEST_COMMENT:,} characters."
    )
    for_asker: StrictBool = Field(
        True, description="False if it is for other people, and so is no question for the asker."
    )
    in_reply_to: Annotated[StrictInt, Field(ge=0)] | None = Field(
        None,
        description="The position in `comments` of the question that the asker answers. "
        "By default, it is the oldest that has no answer.",
    )
