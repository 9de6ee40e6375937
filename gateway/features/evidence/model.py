"""The files that go to a chat with a card."""

from dataclasses import dataclass, field

from gateway.model.attachments import Attachment


@dataclass(frozen=True, slots=True)
class WholeText:
    """The file of a text that its card shows only in part."""

    key: str  # differs for each name and text
    filename: str
    text: str = field(repr=False)
    # What a chat that takes no files gets as messages. None if another file stands in for this.
    shown: str | None = field(repr=False)
    escapes: bool = False  # it is the file before it, with the invisible characters as escapes


CardFile = Attachment | WholeText
