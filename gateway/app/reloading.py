"""Making a running gateway follow its config, each time that the file is saved."""

import asyncio
import logging
import socket
from dataclasses import replace

from gateway.app.data_dir import LOCAL_KEY_FILE
from gateway.app.loaded_config import LoadedConfig
from gateway.core.context import AppContext
from gateway.core.signals import CONFIG
from gateway.core.transaction import Transaction
from gateway.features.agents.service import end_agents_of_old_tokens
from gateway.features.grants.allowances import end_allowances_of_former_owners
from gateway.features.login.service import forget_removed_people, record_start
from gateway.features.monitoring.configs import file_digest
from gateway.features.monitoring.model import ConfigProblem, ConfigReport
from gateway.features.monitoring.sql import ConfigReports
from gateway.features.user_groups.jobs import UserGroupFollower
from gateway.infra.config.changes import shared_settings
from gateway.infra.config.files import watch_config
from gateway.infra.config.removals import what_was_removed
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.model.settings import Config
from sayso import local

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS = 1
_MOST_PROBLEMS = 20


class ConfigFollower:
    """Applying a config needs no database, so that a removal takes effect during an outage too."""

    def __init__(
        self, ctx: AppContext, loaded: LoadedConfig, user_groups: UserGroupFollower
    ) -> None:
        self._ctx = ctx
        self._user_groups = user_groups
        self._loaded = loaded
        self._in_force = loaded.in_force  # as applied to `ctx`
        self._stored_for = ctx.config
        self._reported: object = None

    async def apply_each_version(self) -> None:
        """Until cancelled."""
        if known := self._in_force.latest.saved:
            async for saved in watch_config(known):
                await asyncio.to_thread(self._loaded.reload_config, saved)
                await self._user_groups.prepare_for(self._loaded.in_force.config)
                self._apply()

    async def keep_the_database_in_step(self) -> None:
        """Until the gateway stops."""
        signals = self._ctx.signals
        with signals.watching(CONFIG) as changed:
            while not signals.closing:
                await self._end_what_was_removed()
                await self.report()
                await signals.wait(changed, _SECONDS_BETWEEN_CHECKS)

    async def report(self) -> None:
        """Store how the config stands, if that has changed."""
        in_force, replicas = self._in_force, self._ctx.store.replicas
        # Another replica may have deleted our report while we were cut off.
        state = (in_force, self._loaded.problems, replicas.departures)
        if state == self._reported:
            return
        report = self._as_report()

        def store(txn: Transaction) -> None:
            ConfigReports(txn.db).set(replicas.me, report)
            txn.facts.add_config_names(in_force.names)

        await self._ctx.write(store)
        self._reported = state

    def _apply(self) -> None:
        ctx, self._in_force = self._ctx, self._loaded.in_force
        config, had_local_key = self._in_force.config, ctx.config.has_local_key
        # A local key is made only at a start, and lasts until the config has keys.
        if had_local_key and not config.keys:
            config = replace(config, keys=ctx.config.keys, has_local_key=True)
        LOG_SECRETS.hide(*config.secrets)
        ctx.redactor.hide(config.secrets)
        ctx.live_config.set_written(config)
        ctx.signals.send([CONFIG])
        if had_local_key and not config.has_local_key:
            share_local_key(config)
        self._log_the_result()

    def _log_the_result(self) -> None:
        for problem in self._loaded.problems:
            log.log(logging.ERROR if problem.is_error else logging.WARNING, "%s", problem)
        if settings := self._in_force.needs_restart:
            log.warning("The change to %s needs a restart.", ", ".join(settings))
        if self._in_force.is_as_saved:
            log.info("Read the saved config. It is in force.")
        else:
            log.error("Read the saved config. It has a mistake, so only its removals are in force.")

    async def _end_what_was_removed(self) -> None:
        """Not at every change: another replica may already know people and keys that we do not."""
        ctx, before, config = self._ctx, self._stored_for, self._ctx.config
        if config is before:
            return
        if any(config.listed(person.name) is None for person in before.people):
            await forget_removed_people(ctx)
        await end_allowances_of_former_owners(ctx)
        if not _tokens(before) <= _tokens(config):
            await end_agents_of_old_tokens(ctx)
        if before.has_local_key != config.has_local_key:
            await record_start(ctx)
        self._stored_for = config

    def _as_report(self) -> ConfigReport:
        ctx, in_force = self._ctx, self._in_force
        errors_first = sorted(self._loaded.problems, key=lambda problem: not problem.is_error)
        return ConfigReport(
            gateway=f"{socket.gethostname()}:{ctx.config.server.port}",
            file_digest=file_digest(in_force.latest.saved, ctx.cipher),
            setting_digests={
                name: ctx.cipher.digest("config setting", text)
                for name, text in shared_settings(in_force.config).items()
            },
            is_as_saved=in_force.is_as_saved,
            removed=tuple(what_was_removed(in_force.good.config, in_force.config)),
            needs_restart=in_force.needs_restart,
            problems=tuple(
                ConfigProblem(text=ctx.redactor.text(str(problem)), is_error=problem.is_error)
                for problem in errors_first[:_MOST_PROBLEMS]
            ),
        )


def share_local_key(config: Config) -> None:
    url = config.server.local_url
    try:
        if config.has_local_key:
            local.announce(url, config.data_dir / LOCAL_KEY_FILE)
        else:
            local.retract(url)
    except OSError as error:
        log.warning("The CLI will not find the local key by itself (%s). Set SAYSO_TOKEN.", error)


def _tokens(config: Config) -> set[tuple[str, str]]:
    return {(key.name, key.token) for key in config.keys}
