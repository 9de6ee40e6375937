"""Looking things up in a gateway's database with no change to it, even while it is served."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime

from gateway.core.live_config import LiveConfig
from gateway.features.agents.reading import no_such_agent
from gateway.features.agents.sql import Agents
from gateway.features.grants.allowances import allowance_that_would_pass
from gateway.features.preferences.sql import Absences
from gateway.features.rules.sql import past_request, requests_opened
from gateway.features.user_groups.service import current_users
from gateway.features.user_groups.sql import Readings
from gateway.infra.conditions import Facts
from gateway.infra.db.base import Db
from gateway.infra.db.migrate import newest_format
from gateway.infra.db.opening import Inspection, inspecting
from gateway.model import clock
from gateway.model.actors import Agent
from gateway.model.errors import NotFoundError, StartupError
from gateway.model.grants import Grant, Holder
from gateway.model.requests import Request
from gateway.model.settings import Config
from sayso.cli.terminal import tell


@dataclass(frozen=True)
class Records:
    _found: Inspection

    @property
    def where(self) -> str:
        return self._found.where

    def request(self, request_id: str) -> Request:
        request = past_request(self._db, request_id)
        if request is None:
            raise NotFoundError(f"There is no request {request_id!r}. See `sayso list`.")
        return request

    def superseded_by(self, request: Request) -> Request | None:
        """None too if retention has deleted it."""
        revision = request.payload.revision
        return past_request(self._db, revision.supersedes) if revision else None

    def agent(self, agent_id: str) -> Agent:
        agent = Agents(self._db).get(agent_id)
        if agent is None:
            raise no_such_agent(agent_id)
        return agent

    def opened_between(self, start: datetime, end: datetime) -> Iterator[Request]:
        return requests_opened(self._db, start, end)

    def as_it_stands(self, config: Config) -> Config:
        """With who is away, and the members of followed groups as the gateway last read them."""
        if not self._is_up_to_date:
            return config
        live = LiveConfig(config)
        live.set_away(Absences(self._db).names(clock.now()))
        live.set_members(current_users(Readings(self._db).all()))
        return live.current

    def allowance_for(
        self, request: Request, holder: Holder, facts: Facts, config: Config
    ) -> Grant | None:
        if not self._is_up_to_date:
            return None
        return allowance_that_would_pass(self._db, config, request, holder, facts)

    @property
    def _is_up_to_date(self) -> bool:
        """Requests can be read in any format, but an older one has no absences or allowances."""
        return self._found.format == newest_format()

    @property
    def _db(self) -> Db:
        if self._found.db is None or self._found.format is None:
            raise StartupError(
                f"No gateway has stored requests in {self.where}. Run this in the gateway's "
                "folder, or set SAYSO_CONFIG to the config that it uses."
            )
        return self._found.db


@contextmanager
def records_of(config: Config) -> Iterator[Records]:
    with inspecting(config) as found:
        if found.format and found.format > newest_format():
            raise StartupError(f"{found.where} is from a newer Sayso. Upgrade Sayso to read it.")
        yield Records(found)


@contextmanager
def records_if_readable(config: Config) -> Iterator[Records]:
    """A made-up request can be explained far from the database, as when CI checks a config."""
    with ExitStack() as stack:
        try:
            records = stack.enter_context(records_of(config))
        except StartupError as error:
            tell(f"{error} Absences, allowances and followed groups are left out.")
            records = Records(Inspection("a database that can be read"))
        yield records
