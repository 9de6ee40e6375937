"""Reading a report."""

from typing import Literal

from sayso.plans import Call, Plan, fetch
from sayso.results import Report


def report(by: Literal["person", "rule", "key"] = "key", window: str = "30d") -> Plan[Report]:
    """Count how the requests that were opened in `window` ended, and how long they waited."""
    return fetch(Call("GET", "/v1/reports", params={"by": by, "window": window}), Report.from_json)
