"""A file that an asker has uploaded, as a request holds it. Its bytes are stored apart."""

from gateway.model.json_model import JsonModel, Maybe

ATTACHMENT_ID_PREFIX = "att_"
MEBIBYTE = 1024 * 1024
MOST_ATTACHMENTS = 10
MOST_ATTACHMENT_BYTES = 10 * MEBIBYTE

PLAIN_TEXT = "text/plain"


class Attachment(JsonModel):
    attachment_id: str
    filename: str
    media_type: str  # from its bytes, never from its name or its sender
    size: int  # in bytes. This and `sha256` are of the file as it is stored, after redaction
    sha256: str
    hidden_characters: Maybe[int] = None  # how much of it was redacted

    @property
    def is_image(self) -> bool:
        """A PNG, JPEG, GIF or WebP. An SVG can hold a script, so it counts as text."""
        return self.media_type.startswith("image/")

    @property
    def is_text(self) -> bool:
        return self.media_type == PLAIN_TEXT
