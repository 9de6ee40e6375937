"""The terms of an allowance: a grant by which an owner approves a class of requests in advance."""

from datetime import datetime, timedelta
from decimal import MAX_PREC, Context, Decimal
from typing import Annotated, Any

import durationpy
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator

from gateway.model.capabilities import LONGEST_LIFE_HOURS
from gateway.model.json_model import JsonModel, Maybe

# Sums of amounts are made in this context. The default one rounds them to 28 digits.
EXACTLY = Context(prec=MAX_PREC)

_LARGEST_BUDGET = 10**15


def as_decimal(number: int | float) -> Decimal:
    """As it was written in JSON, so that 0.1 and 0.2 make 0.3."""
    return Decimal(repr(number))


def as_number(amount: Decimal) -> int | float:
    return int(amount) if amount == int(amount) else float(amount)


def _checked_limit(limit: Any) -> int | float:
    if type(limit) not in (int, float) or not 0 < limit <= _LARGEST_BUDGET:
        raise ValueError(f"must be a number above 0, and at most {_LARGEST_BUDGET:,}")
    return as_number(as_decimal(limit))


def _checked_period(text: str) -> str:
    period = text.replace(" ", "")
    try:
        length = durationpy.from_str(period)
    except (ValueError, OverflowError):
        raise ValueError("must be a length of time, such as 12h, 1d or 30d") from None
    if not timedelta(seconds=1) <= length <= timedelta(hours=LONGEST_LIFE_HOURS):
        raise ValueError(f"must be from 1 second to {LONGEST_LIFE_HOURS:,} hours")
    return period


_Limit = Annotated[int | float, PlainValidator(_checked_limit, json_schema_input_type=float)]
_Amount = Annotated[Decimal, PlainSerializer(as_number, return_type=int | float)]


class Budget(JsonModel):
    sum: str = Field(description="CEL that gives a request's amount, such as call.arguments.eur.")
    at_most: _Limit
    per: Maybe[Annotated[str, AfterValidator(_checked_period)]] = Field(
        None, description="A rolling window, such as 1d. Without it, the allowance's whole life."
    )

    @property
    def window(self) -> timedelta | None:
        return durationpy.from_str(self.per) if self.per else None

    def counts_since(self, now: datetime) -> datetime | None:
        window = self.window
        return now - window if window else None

    def left_after(self, spent: Decimal) -> Decimal:
        return EXACTLY.subtract(as_decimal(self.at_most), spent)


class BudgetRow(Budget):
    spent: _Amount
    left: _Amount


class Allowance(JsonModel):
    when: str
    budget: Maybe[Budget] = None
