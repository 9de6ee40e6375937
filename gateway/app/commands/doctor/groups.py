"""Checking each group that follows a user group: with its platform, and as it was last read."""

from collections.abc import Mapping
from contextlib import suppress

from adapters.registry import PLATFORMS
from gateway.app.commands.doctor.results import Check, Results
from gateway.features.user_groups.model import Reading
from gateway.features.user_groups.service import GroupStatus, ask_for_members, status_of
from gateway.features.user_groups.sql import Readings
from gateway.infra.db.migrate import newest_format
from gateway.infra.db.opening import inspecting
from gateway.model import clock
from gateway.model.errors import StartupError
from gateway.model.settings import Config, FollowedGroup
from gateway.ports.failures import DeliveryError
from gateway.ports.setup import Finding, failure, ok, warning

_PATIENCE_SECONDS = 10


async def check_groups(config: Config, is_served: bool | None, results: Results) -> None:
    if not config.followed_groups:
        results.add(Check.GROUPS, ok("None follows a user group."))
        return
    stored = _stored_readings(config)
    for name, group in config.followed_groups.items():
        last = stored.get(group, Reading())
        reading = await _read(group, config, last)
        if is_served and last.problem and not reading.problem:
            reading = last  # we can read it, but the gateway cannot
        results.add(Check.GROUPS, _as_finding(status_of(name, reading, config)), subject=name)


def _stored_readings(config: Config) -> Mapping[FollowedGroup, Reading]:
    with suppress(StartupError), inspecting(config) as found:  # the database's check says why
        if found.db and found.format == newest_format():
            return Readings(found.db).all()
    return {}


async def _read(group: FollowedGroup, config: Config, last: Reading) -> Reading:
    try:
        users = await ask_for_members(group, config, PLATFORMS[group.platform], _PATIENCE_SECONDS)
    except DeliveryError as error:
        return last.model_copy(update={"problem": str(error)})
    return Reading(users=users, read_at=clock.now())


def _as_finding(status: GroupStatus) -> Finding:
    message = " ".join(filter(None, (status.summary, status.problem)))
    if status.has_lapsed:
        return failure(message)
    return ok(message) if status.members and not status.problem else warning(message)
