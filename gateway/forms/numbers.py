"""Numbers, as people in different places type them."""

import re
import unicodedata
from decimal import Decimal

from gateway.forms.faults import UnreadableError

_LONGEST = 40
_LARGEST = 2**63 - 1
_SAME_AS = str.maketrans({"−": "-", "’": "'", "，": ",", "．": "."})
_NUMBER = re.compile(r"([+-]?) ?([0-9.,' ]+)")
# One mark before three digits groups thousands in some places, and starts decimals in others.
_AMBIGUOUS = re.compile(r"([1-9][0-9]{0,2})[.,]([0-9]{3})")
_GROUPED = re.compile(
    r"[0-9]*"
    r"|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*"
    r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
)
_NOT_A_NUMBER = "That is not a number. Write it like 1200 or 1200.50, with no unit."


def read_number(typed: str) -> int | float:
    text = plain_digits(typed).translate(_SAME_AS)
    match = _NUMBER.fullmatch(text) if len(text) <= _LONGEST else None
    if match is None:
        raise UnreadableError(_NOT_A_NUMBER)
    sign, digits = match.groups()
    if both := _AMBIGUOUS.fullmatch(digits):
        decimal = f"{both[1]}.{both[2]}0" if both[2][-1] != "0" else f"{both[1]}.{both[2][:2]}"
        raise UnreadableError(
            f"{text} can be read in two ways. Write {sign}{both[1]}{both[2]} or {sign}{decimal}."
        )
    whole, fraction = _split(digits)
    return _exactly(Decimal(f"{sign}{re.sub('[^0-9]', '', whole) or 0}.{fraction or 0}"))


def write_number(number: int | float) -> str:
    return format(Decimal(repr(number)), "f").removesuffix(".0")


def plain_digits(typed: str) -> str:
    """With the digits of any script as ASCII, and each run of white space as one space."""
    spaced = " ".join(typed.split())
    return "".join(str(unicodedata.decimal(char, char)) for char in spaced)


def _split(digits: str) -> tuple[str, str]:
    if _GROUPED.fullmatch(digits) and not re.fullmatch(r"[0-9]*[.,][0-9]*", digits):
        return digits, ""
    parts = re.fullmatch(r"(.*)([.,])([0-9]+)", digits)
    if parts is None or parts[2] in parts[1] or not _GROUPED.fullmatch(parts[1]):
        raise UnreadableError(_NOT_A_NUMBER)
    return parts[1], parts[3]


def _exactly(number: Decimal) -> int | float:
    nearest = int(number) if number == number.to_integral_value() else float(number)
    if abs(nearest) > _LARGEST or Decimal(repr(nearest)) != number:
        raise UnreadableError("That number has too many digits to be kept exactly.")
    return nearest
