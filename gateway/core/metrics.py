"""What this process has committed, counted as it happens."""

from collections.abc import Callable, Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from gateway.core.kinds import KINDS
from gateway.core.logic.access import Refusal
from gateway.model.events import Step, StepType
from gateway.model.requests import Request, Status
from gateway.model.responses import AUTOMATIC_RESPONDERS, Verdict

_HOUR = 3600
_ANSWER_SECONDS = (1, 5, 15, 60, 300, 900, _HOUR, 4 * _HOUR, 24 * _HOUR, 7 * 24 * _HOUR)


class Metrics:
    """Every label is one of our own fixed names, or the config's, so no asker can add a series."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        outcomes = Counter(
            "sayso_outcomes", "Requests that closed.", ["kind", "verdict"], registry=registry
        )
        times = Histogram(
            "sayso_time_to_answer_seconds",
            "From opening a request to the answer that closed it.",
            ["kind"],
            buckets=_ANSWER_SECONDS,
            registry=registry,
        )
        self._refusals = Counter(
            "sayso_refusals",
            "Attempts on a request that were refused.",
            ["rule"],
            registry=registry,
        )
        self._gate_ready = Gauge(
            "sayso_gate_ready", "1 if the gate's server answers.", ["gate"], registry=registry
        )
        self._gate_calls = Counter(
            "sayso_gate_calls",
            "Calls that a gate passed or held.",
            ["gate", "how"],
            registry=registry,
        )
        # Each series starts at 0, or Prometheus would miss its first increase.
        self._outcomes = {
            (kind, verdict): outcomes.labels(kind, verdict) for kind in KINDS for verdict in Verdict
        }
        self._times = {kind: times.labels(kind) for kind in KINDS}
        for rule in Refusal:
            self._refusals.labels(rule)

    def add_gate(self, gate: str, is_ready: Callable[[], bool]) -> None:
        self._gate_ready.labels(gate).set_function(is_ready)
        for how in ("passed", "held"):
            self._gate_calls.labels(gate, how)

    def remove_gate(self, gate: str) -> None:
        self._gate_ready.remove(gate)

    def count_gate_call(self, gate: str, *, is_held: bool) -> None:
        self._gate_calls.labels(gate, "held" if is_held else "passed").inc()

    def count(self, steps: Iterable[tuple[str, Step]], closed: Iterable[Request]) -> None:
        for _, step in steps:
            if step.type is StepType.REFUSED:
                self._refusals.labels(step.detail.get("rule") or step.detail.get("code")).inc()
        for request in closed:
            resolution = request.resolution
            assert resolution is not None
            self._outcomes[request.kind, resolution.outcome.verdict].inc()
            was_weighed = resolution.by and resolution.outcome.responder not in AUTOMATIC_RESPONDERS
            if resolution.status is Status.ANSWERED and was_weighed:
                waited = resolution.at - request.created_at
                self._times[request.kind].observe(waited.total_seconds())
