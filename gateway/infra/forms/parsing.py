"""A field's value, read from what a person typed. What is ambiguous is asked again."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from gateway.infra.forms.fields import Field, FieldType, Limits, UnreadableError

_YES = ("yes", "y", "true", "on", "1", "yeah", "yep")
_NO = ("no", "n", "false", "off", "0", "nope")
_BETWEEN_OPTIONS = re.compile(r"[,;\n]")

_LONGEST_NUMBER_OR_DATE = 40
_LARGEST_NUMBER = 2**63 - 1
_AS_ASCII = str.maketrans({"−": "-", "’": "'", "，": ",", "．": "."})
_NUMBER = re.compile(r"([+-]?) ?([0-9.,' ]+)")
# One mark before three digits groups thousands in some places, and starts decimals in others.
_AMBIGUOUS = re.compile(r"([1-9][0-9]{0,2})[.,]([0-9]{3})")
_GROUPED = re.compile(
    r"[0-9]*"
    r"|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*"
    r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
)
_USUAL_NUMBERS = (1200, 12.5, 12, 5, 0.5)

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_ORDINAL = re.compile(r"(?<=[0-9])(?:st|nd|rd|th)\b|\bof\b")
_DATE_PART = re.compile(r"[0-9]+|[^0-9 ,./-]+")
_NOT_A_DATE = "That is not a date. Write it with its whole year, like 2027-04-03 or 3 April 2027."


def read_typed(field: Field, text: str) -> Any:
    match field.type:
        case FieldType.NUMBER:
            return _read_number(text, field.limits)
        case FieldType.DATE:
            return _read_date(text)
        case FieldType.BOOLEAN:
            return _read_boolean(text)
        case FieldType.ONE_OF | FieldType.SEVERAL_OF:
            return picked(field, _named_options(field, text))
        case FieldType.LONG_TEXT:
            return text  # an indent or a last line break may matter, as in a file
    return text.strip()


def picked(field: Field, positions: Collection[int]) -> Any:
    """The value of these options. Several come in the form's order, however they were ticked."""
    values = [option.value for at, option in enumerate(field.options) if at in positions]
    return values if field.type is FieldType.SEVERAL_OF else values[0]


def write_number(number: int | float) -> str:
    return format(Decimal(repr(number)), "f").removesuffix(".0")


def _read_boolean(text: str) -> bool:
    word = _folded(text).rstrip(".!")
    if word not in (*_YES, *_NO):
        raise UnreadableError("Answer yes or no.")
    return word in _YES


def _named_options(field: Field, text: str) -> set[int]:
    names = [text]
    if field.type is FieldType.SEVERAL_OF and not _matches(field, text):
        names = [name for name in _BETWEEN_OPTIONS.split(text) if name.strip()] or names
    if len(names) > len(field.options):
        raise UnreadableError("That names more choices than there are.")
    positions = set()
    for name in names:
        matches = _matches(field, name)
        if len(matches) != 1:
            problem = "could be more than one" if matches else "is not one"
            raise UnreadableError(f"That {problem} of the choices. Write it as it is listed.")
        positions.add(matches[0])
    return positions


def _matches(field: Field, name: str) -> list[int]:
    options = list(enumerate(field.options))
    if exact := [at for at, option in options if option.label == name.strip()]:
        return exact
    folded = _folded(name)
    return [at for at, it in options if folded in (_folded(it.label), _folded(str(it.value)))]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _read_number(typed: str, limits: Limits) -> int | float:
    text = _plain_digits(typed).translate(_AS_ASCII)
    match = _NUMBER.fullmatch(text) if len(text) <= _LONGEST_NUMBER_OR_DATE else None
    if match is None:
        raise _not_a_number(limits)
    sign, digits = match.groups()
    if both := _AMBIGUOUS.fullmatch(digits):
        decimal = f"{both[1]}.{both[2]}0" if both[2][-1] != "0" else f"{both[1]}.{both[2][:2]}"
        raise UnreadableError(
            f"{text} can be read in two ways. Write {sign}{both[1]}{both[2]} or {sign}{decimal}."
        )
    parts = _whole_and_fraction(digits)
    if parts is None:
        raise _not_a_number(limits)
    whole, fraction = parts
    return _exactly(Decimal(f"{sign}{re.sub('[^0-9]', '', whole) or 0}.{fraction or 0}"))


def _not_a_number(limits: Limits) -> UnreadableError:
    examples = " or ".join(map(write_number, _example_numbers(limits)))
    how = f"like {examples}" if examples else "in digits"
    return UnreadableError(f"That is not a number. Write it {how}, with no unit.")


def _example_numbers(limits: Limits) -> list[float]:
    """Only numbers that the field would take, so that following the advice is no second error."""
    candidates = (*_USUAL_NUMBERS, limits.least, limits.most, limits.step)
    fitting = [it for it in candidates if it is not None and _fits(it, limits)]
    return list(dict.fromkeys(fitting))[:2]


def _fits(number: float, limits: Limits) -> bool:
    return not (
        _AMBIGUOUS.fullmatch(write_number(abs(number)))
        or (limits.whole and number % 1)
        or (limits.step and number % limits.step)
        or (limits.least is not None and number < limits.least)
        or (limits.most is not None and number > limits.most)
        or (limits.above is not None and number <= limits.above)
        or (limits.below is not None and number >= limits.below)
    )


def _plain_digits(typed: str) -> str:
    """With the digits of any script as ASCII, and each run of white space as one space."""
    spaced = " ".join(typed.split())
    return "".join(str(unicodedata.decimal(char, char)) for char in spaced)


def _whole_and_fraction(digits: str) -> tuple[str, str] | None:
    if _GROUPED.fullmatch(digits) and not re.fullmatch(r"[0-9]*[.,][0-9]*", digits):
        return digits, ""
    parts = re.fullmatch(r"(.*)([.,])([0-9]+)", digits)
    if parts is None or parts[2] in parts[1] or not _GROUPED.fullmatch(parts[1]):
        return None
    return parts[1], parts[3]


def _exactly(number: Decimal) -> int | float:
    nearest = int(number) if number == number.to_integral_value() else float(number)
    if abs(nearest) > _LARGEST_NUMBER or Decimal(repr(nearest)) != number:
        raise UnreadableError("That number has too many digits to be kept exactly.")
    return nearest


def _read_date(typed: str) -> str:
    """The date in ISO 8601."""
    text = _plain_digits(typed).lower()
    parts = (
        _DATE_PART.findall(_ORDINAL.sub(" ", text)) if len(text) <= _LONGEST_NUMBER_OR_DATE else []
    )
    possible = set()
    for year, month, day in _date_orders(parts):
        with suppress(ValueError):
            possible.add(date(_year(year), _month(month), _digits(day, 1, 2)))
    if not possible:
        raise UnreadableError(_NOT_A_DATE)
    if len(possible) > 1:
        ways = " or ".join(map(_in_words, sorted(possible)))
        raise UnreadableError(f"That date can be read in two ways. Write {ways}.")
    return possible.pop().isoformat()


def _date_orders(parts: list[str]) -> list[tuple[str, str, str]]:
    """Each way in which the parts could be a year, a month and a day."""
    if len(parts) != 3:
        return []
    first, second, third = parts
    return [(first, second, third), (third, second, first), (third, first, second)]


def _digits(part: str, least: int, most: int) -> int:
    if not re.fullmatch(f"[0-9]{{{least},{most}}}", part):
        raise ValueError(part)
    return int(part)


def _year(part: str) -> int:
    """A date field makes 0027 of a year typed as 27."""
    if part.startswith("0"):
        raise ValueError(part)
    return _digits(part, 4, 4)


def _month(part: str) -> int:
    for number, name in enumerate(_MONTHS, 1):
        if len(part) >= 3 and name.startswith(part):
            return number
    return _digits(part, 1, 2)


def _in_words(day: date) -> str:
    return f"{day.day} {_MONTHS[day.month - 1].capitalize()} {day.year}"
