"""Waiting for several requests at once, on one connection."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sayso.plans import Call, Callback, Plan, T

TURN_SECONDS = 1


def in_turns(plans: Sequence[Plan[T]]) -> Plan[list[T]]:
    """Run the plans side by side: each gives way to the next after a short wait."""
    results: dict[int, T] = {}
    queue: deque[tuple[int, Call | Callback]] = deque()

    def go_on(position: int, reply: Any = None, error: Exception | None = None) -> None:
        plan = plans[position]
        try:
            step = plan.send(reply) if error is None else plan.throw(error)
        except StopIteration as finished:
            results[position] = finished.value
            return
        if isinstance(step, Call) and step.wait:
            queue.append((position, step))
        else:
            queue.appendleft((position, step))

    for position in range(len(plans)):
        go_on(position)
    while queue:
        position, step = queue.popleft()
        if queue and isinstance(step, Call):
            step = replace(step, wait=min(step.wait, TURN_SECONDS))
        try:
            reply = yield step
        except Exception as error:
            go_on(position, error=error)
        else:
            go_on(position, reply)
    return [results[position] for position in range(len(plans))]
