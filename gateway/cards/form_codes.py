"""What the buttons of a form send back. It comes from outside, so it is untrusted."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class Act(StrEnum):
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


_CODE = re.compile(rf"f\.({'|'.join(Act)})\.([0-9]{{1,2}})\.([0-9a-f]*)")


@dataclass(frozen=True, slots=True)
class FormCode:
    act: Act
    at: int = 0  # the position of a field
    detail: str = ""  # the position of an option, or the seal of the values that were shown

    @classmethod
    def parse(cls, code: str) -> Self | None:
        match = _CODE.fullmatch(code)
        return cls(Act(match[1]), int(match[2]), match[3]) if match else None

    def __str__(self) -> str:
        return f"f.{self.act}.{self.at}.{self.detail}"
