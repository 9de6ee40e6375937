"""Checking whether the gateway is running, and what it says of its database and bots."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx

from gateway.app.commands.doctor.results import Check, Results
from gateway.model.settings import Config
from gateway.model.tokens import doctor_token
from gateway.ports.setup import Finding, failure, ok, skipped, warning
from gateway.ports.surface import Health

_TIMEOUT_SECONDS = 10  # /readyz itself waits five for the database


@dataclass(frozen=True)
class GatewayState:
    may_be_running: bool
    bots: Mapping[str, Health] | None = None  # None unless it answered


@dataclass(frozen=True)
class _Readiness:
    database: Health | None = None  # None if what answered is not a gateway
    bots: Mapping[str, Health] = field(default_factory=dict)


async def check_gateway(config: Config, is_served: bool | None, results: Results) -> GatewayState:
    """The database's lock tells whether it runs: what listens at its port could be another's."""
    url = config.server.local_url
    readiness = await _read_readiness(url, doctor_token(bot.token for bot in config.bots))
    results.add(Check.GATEWAY, _finding_for(url, is_served, readiness))
    if is_served is not False and readiness and readiness.database:
        return GatewayState(may_be_running=True, bots=readiness.bots)
    return GatewayState(may_be_running=is_served is not False)


def _finding_for(url: str, is_served: bool | None, readiness: _Readiness | None) -> Finding:
    if is_served is False:
        if readiness and readiness.database:
            return failure(
                f"The gateway at {url} uses another database. If you changed `dataDir` or "
                "`database`, restart it. Else stop it, or change server.port."
            )
        if readiness:
            return failure(f"Another program listens at {url}. Stop it, or change server.port.")
        return warning("It is not running. Start it with `sayso serve`.")
    if readiness is None or readiness.database is None:
        if is_served is None:
            return skipped(f"None answers at {url}. Mend the database first.")
        return warning(
            f"One is using the database, but does not answer at {url}. Run this on its machine, "
            "with the same environment."
        )
    if not readiness.database.ready:
        return failure(
            f"It runs at {url}, but cannot use its database. {readiness.database.detail}"
        )
    return ok(f"It is running at {url}.")


async def _read_readiness(url: str, token: str) -> _Readiness | None:
    """None if nothing listens there."""
    headers = {"Authorization": f"Bearer {token}"}
    try:
        async with httpx.AsyncClient(trust_env=False, timeout=_TIMEOUT_SECONDS) as http:
            body = (await http.get(f"{url}/readyz", headers=headers)).json()
        bots = {name: _health(health) for name, health in body["bots"].items()}
        return _Readiness(_health(body["database"]), bots)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        return None
    except (httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError):
        return _Readiness()


def _health(shown: Mapping[str, object]) -> Health:
    return Health(shown["ready"] is True, str(shown["detail"]))
