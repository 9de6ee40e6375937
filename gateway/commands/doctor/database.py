"""Checking the database, and the key that its data depends on."""

from gateway.app.deployment import Deployment
from gateway.app.encryption_key import check_key
from gateway.commands.doctor.data_dir import check_data_dir
from gateway.commands.doctor.results import Check, Results
from gateway.commands.doctor.work import check_replies, check_stuck_work
from gateway.model.errors import StartupError
from gateway.model.findings import Finding, failure, ok, skipped, warning
from gateway.store.inspection import Inspection, inspecting
from gateway.store.migrate import newest_format


def check_database(deployment: Deployment, results: Results) -> bool | None:
    """Returns whether a gateway is serving it, or None if that cannot be told."""
    config, is_served = deployment.config, None
    try:
        with inspecting(config) as found:
            is_served = found.is_served
            if found.tx and found.format == newest_format():
                results.add(Check.STUCK_WORK, *check_stuck_work(found.tx, is_served))
                results.add(Check.REPLIES, check_replies(found.tx, deployment.hooks.values()))
                check_key(config, found.tx)
            results.add(Check.DATABASE, check_data_dir(config) or _check_format(found))
    except StartupError as error:
        results.add(Check.DATABASE, failure(str(error)))
    for check in (Check.STUCK_WORK, Check.REPLIES):
        if not results.has(check):
            results.add(check, skipped("There is no database in this version's format to read."))
    return is_served


def _check_format(found: Inspection) -> Finding:
    newest = newest_format()
    if found.format is None:
        return ok(f"{found.where} will be set up when the gateway first starts.")
    if found.format == newest:
        return ok(f"{found.where}, format {newest}.")
    if found.format < newest:
        return warning(
            f"{found.where} has format {found.format}, and the next start will upgrade it to "
            f"{newest} for good. Back it up first."
        )
    return failure(
        f"{found.where} has format {found.format}, from a newer Sayso; this one reads up to "
        f"{newest}. Upgrade Sayso."
    )
