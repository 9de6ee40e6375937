"""What a button sends back: `<card id>:<code>`. It comes from outside, so it is untrusted."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

CANCEL = "cancel"
ESCALATE = "escalate"
SEND_LINK = "link"
_REPLY = "reply"
_DATA = re.compile(r"([0-9a-f]{20}):([a-z0-9.]{1,40})")
_REPLY_CODE = re.compile(_REPLY + r"([0-9]{1,3})")


@dataclass(frozen=True, slots=True)
class ButtonData:
    card_id: str
    code: str

    @classmethod
    def parse(cls, data: str) -> Self | None:
        match = _DATA.fullmatch(data)
        return cls(match[1], match[2]) if match else None

    @property
    def reply_step(self) -> int | None:
        match = _REPLY_CODE.fullmatch(self.code)
        return int(match[1]) if match else None

    @property
    def text_button(self) -> "TextButton | None":
        return next((button for button in TextButton if button == self.code), None)

    def __str__(self) -> str:
        return f"{self.card_id}:{self.code}"


class TextButton(StrEnum):
    """The code of a button that asks its presser for some text, and of the dialog that it opens."""

    REASON = "reason"  # for a denial
    ASK = "ask"
    COMMENT = "comment"


class FormButton(StrEnum):
    OPEN = "open"  # start to fill it in, or to edit
    DIALOG = "dialog"
    APPROVE = "ok"  # the values as they stand
    SEND = "send"  # what this person has filled in
    DISCARD = "discard"
    PICK = "p"
    KEEP = "keep"
    SKIP = "skip"
    BACK = "back"
    CHANGE = "change"


_FORM_CODE = re.compile(rf"f\.({'|'.join(FormButton)})\.([0-9]{{1,2}})\.([0-9a-f]*)")


@dataclass(frozen=True, slots=True)
class FormCode:
    """The code of a form's button or dialog."""

    act: FormButton
    at: int = 0  # the position of a field
    detail: str = ""  # the position of an option, or the checksum of the values that were shown

    @classmethod
    def parse(cls, code: str) -> Self | None:
        match = _FORM_CODE.fullmatch(code)
        return cls(FormButton(match[1]), int(match[2]), match[3]) if match else None

    def __str__(self) -> str:
        return f"f.{self.act}.{self.at}.{self.detail}"


def reply_code(step: int) -> str:
    """The code of the Reply button, and of its dialog, at this step of the card."""
    return f"{_REPLY}{step}"
