"""How much the benchmarks measure. Each field is a flag of the command."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Effort:
    rounds: Annotated[int, "turns that each side takes"] = 5
    seconds: Annotated[float, "of load in each turn"] = 2
    clients: Annotated[int, "cycling at once"] = 32
    calls: Annotated[int, "timed one by one in each turn"] = 20
    starts: Annotated[int, "of a command, timed"] = 11
    small: Annotated[int, "requests in the short history"] = 100_000
    large: Annotated[int, "requests in the long history"] = 1_000_000
    pending: Annotated[int, "how many of each history's requests are open"] = 1000
    waits: Annotated[int, "held open at once"] = 10_000
    grants: Annotated[int, "stored for the second half of the grant checks"] = 100_000
    flood: Annotated[int, "requests that one key opens at once"] = 5000
