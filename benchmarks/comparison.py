"""One measure of Sayso beside a baseline, and the target for their ratio."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

T = TypeVar("T")

_HEADING = "| Median | Sayso | Beside | Ratio | Target |\n|---|--:|---|--:|---|"


@dataclass(frozen=True)
class Comparison:
    measure: str
    baseline: list[float]
    measured: list[float]
    at_least: float = 0
    at_most: float = math.inf
    beside: str = ""  # what the baseline is

    @property
    def ratio(self) -> float:
        return median(self.measured) / median(self.baseline)

    @property
    def holds(self) -> bool:
        return self.at_least <= self.ratio <= self.at_most

    def __str__(self) -> str:
        baseline = _figure(self.baseline) + (f" ({self.beside})" if self.beside else "")
        cells = (self.measure, _figure(self.measured), baseline, f"{self.ratio:.2f}", self._target)
        return f"| {' | '.join(cells)} |"

    @property
    def _target(self) -> str:
        if not self.at_least and self.at_most == math.inf:
            return ""
        target = f"at least {self.at_least:g}" if self.at_least else f"at most {self.at_most:g}"
        return target if self.holds else f"{target}: **missed**"


def as_markdown(comparisons: Iterable[Comparison]) -> str:
    return "\n".join([_HEADING, *map(str, comparisons)])


def in_turns(sides: Sequence[T], rounds: int) -> Iterator[T]:
    """Each side once a round. Swapping who goes first spreads the machine's drift over all."""
    for number in range(rounds):
        yield from reversed(sides) if number % 2 else sides


def _figure(samples: list[float]) -> str:
    middle = median(samples)
    return f"{middle:,.0f}" if middle >= 100 else f"{middle:.1f}"
