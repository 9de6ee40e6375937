"""A file that the gateway has stored."""

from dataclasses import dataclass
from typing import Self

from sayso.results.parts import Json


@dataclass(frozen=True)
class Attachment:
    """`size` and `sha256` are of the file as it is stored, after any secret was redacted."""

    attachment_id: str
    filename: str
    media_type: str
    size: int
    sha256: str
    hidden_characters: int

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            attachment_id=body["attachmentId"],
            filename=body["filename"],
            media_type=body["mediaType"],
            size=body["size"],
            sha256=body["sha256"],
            hidden_characters=body.get("hiddenCharacters", 0),
        )
