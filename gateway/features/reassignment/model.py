"""What an owner sends to reassign a request."""

from typing import Annotated, Any

from pydantic import field_validator

from gateway.model.json_model import JsonModel, Name, Remark, item_limit

MOST_NAMED = 50


class Reassignment(JsonModel):
    to: Annotated[tuple[Name, ...], item_limit(MOST_NAMED)]
    reason: Remark | None = None

    @field_validator("to", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _one_name_each(cls, to: Any) -> Any:
        """People type several names in one line, with commas between them."""
        lines = [to] if isinstance(to, str) else to
        if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
            raise ValueError("must be the name of a person or a group, or a list of them")
        names = [name.strip() for line in lines for name in line.split(",") if name.strip()]
        if not names:
            raise ValueError("must name a person or a group")
        return names
