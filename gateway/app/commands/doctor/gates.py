"""Checking each gate, by what the running gateways say of its server."""

from contextlib import suppress

from gateway.app.commands.doctor.results import Check, Results
from gateway.frontends.gates.model import GatesReport
from gateway.frontends.gates.sql import gates_reports
from gateway.frontends.gates.status import statuses_in
from gateway.infra.db.migrate import newest_format
from gateway.infra.db.opening import inspecting
from gateway.model.errors import StartupError
from gateway.model.settings import Config
from gateway.ports.setup import failure, ok, skipped, warning


def check_gates(config: Config, is_served: bool | None, results: Results) -> None:
    if not config.gates:
        results.add(Check.GATES, ok("There are none."))
        return
    statuses = statuses_in(_reports(config) if is_served else [], config)
    for status in statuses:
        state = status.state
        finding = failure if state.problem else ok if state.is_ready else warning
        warnings = map(warning, status.warnings)
        results.add(Check.GATES, finding(status.summary), *warnings, subject=state.name)
    for name in config.gates:
        if not any(status.state.name == name for status in statuses):
            results.add(Check.GATES, skipped("No running gateway has it yet."), subject=name)


def _reports(config: Config) -> list[GatesReport]:
    with suppress(StartupError), inspecting(config) as found:  # the database's check says why
        if found.db and found.format == newest_format():
            return gates_reports(found.db).of_running_gateways()
    return []
