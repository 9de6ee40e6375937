"""One measure of Sayso beside a baseline, and the target for their ratio."""

import math
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Comparison:
    measure: str
    baseline: list[float]
    measured: list[float]
    at_least: float = 0
    at_most: float = math.inf

    @property
    def ratio(self) -> float:
        return median(self.measured) / median(self.baseline)

    @property
    def holds(self) -> bool:
        return self.at_least <= self.ratio <= self.at_most

    def __str__(self) -> str:
        figures = f"{median(self.baseline):9.1f}{median(self.measured):9.1f}{self.ratio:8.2f}"
        if not self.at_least and self.at_most == math.inf:
            return f"{self.measure:<36}{figures}"
        target = f"at least {self.at_least}" if self.at_least else f"at most {self.at_most}"
        return f"{self.measure:<36}{figures}  {target}: {'met' if self.holds else 'MISSED'}"
