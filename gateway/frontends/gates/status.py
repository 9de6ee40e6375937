"""How each gate is doing, for `doctor` and the status page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gateway.core.context import AppContext
from gateway.features.monitoring.status import require_owner
from gateway.frontends.gates.model import GatesReport, GateState, PinState
from gateway.frontends.gates.pins import forget_refusals
from gateway.frontends.gates.sql import gates_reports
from gateway.frontends.gates.upstream import Upstream
from gateway.infra.text.escaping import one_line, shorten
from gateway.infra.text.units import counted
from gateway.model.actors import PersonActor
from gateway.model.settings import Config


@dataclass(frozen=True, slots=True)
class GateStatus:
    state: GateState
    only_on: tuple[str, ...] = ()  # the replicas of which it is true, unless that is all of them

    @property
    def summary(self) -> str:
        state = self.state
        works = f"It offers {counted(state.offered, 'tool')}."
        said = state.problem or (works if state.is_ready else "Its server is starting.")
        return f"On {', '.join(self.only_on)}: {said}" if self.only_on else said

    @property
    def warnings(self) -> list[str]:
        return list(_warnings(self.state))


def state_of(upstream: Upstream) -> GateState:
    gate, tools = upstream.gate, upstream.tools
    globs = (*gate.passed, *gate.hidden) if tools else ()
    return GateState(
        name=gate.name,
        is_ready=upstream.is_ready,
        problem=upstream.problem,
        offered=len(upstream.shown(PinState.PINNED)),
        withheld=tuple(upstream.shown(PinState.ASKED)),
        refused=tuple(upstream.shown(PinState.REFUSED)),
        unmatched=tuple(it for it in globs if not any(fnmatchcase(n, it) for n in tools or ())),
    )


def statuses_in(reports: Sequence[GatesReport], config: Config) -> list[GateStatus]:
    """What replicas say alike is said once."""
    gateways: dict[GateState, list[str]] = {}
    for report in reports:
        for state in report.gates:
            gateways.setdefault(state, []).append(report.gateway)
    return [
        GateStatus(state, () if len(names) == len(reports) else tuple(sorted(names)))
        for name in config.gates
        for state, names in gateways.items()
        if state.name == name
    ]


async def gate_statuses(ctx: AppContext, actor: PersonActor) -> list[GateStatus]:
    require_owner(actor)
    if not ctx.config.gates:
        return []
    reports = await ctx.read(lambda tables: gates_reports(tables.db).of_running_gateways())
    return statuses_in(reports, ctx.config)


async def ask_again_about_tools(ctx: AppContext, actor: PersonActor, gate: str) -> None:
    require_owner(actor)
    if gate in ctx.config.gates:
        await ctx.write(lambda txn: forget_refusals(txn, gate))


def _warnings(state: GateState) -> Iterator[str]:
    if state.withheld:
        yield f"Changed or new, and withheld until an owner approves: {_listed(state.withheld)}."
    if state.refused:
        yield f"Changed or new, and withheld as an owner refused: {_listed(state.refused)}."
    if state.unmatched:
        yield f"Listed to pass or hide, but the name of no tool: {_listed(state.unmatched)}."


def _listed(names: Sequence[str]) -> str:
    return shorten(one_line(", ".join(names)), 500)
