"""Checking the database: its folder, format and key, and the work that is stuck in it."""

import os
from collections.abc import Collection, Iterator
from datetime import timedelta
from pathlib import Path

from gateway.app.commands.doctor.config_in_force import check_config_in_force
from gateway.app.commands.doctor.results import Check, Results
from gateway.app.data_dir import LOCAL_KEY_FILE, check_key, read_secret
from gateway.app.loaded_config import LoadedConfig
from gateway.core.sql.tables import Tables
from gateway.features.monitoring.sql import Backlog
from gateway.features.teams.stuck import list_stuck
from gateway.frontends.conversations.unused_replies import LOOK_BACK, unused_replies
from gateway.infra.db.migrate import newest_format
from gateway.infra.db.opening import SQLITE_FILE, Inspection, check_intact, inspecting
from gateway.infra.text.units import counted
from gateway.model import clock
from gateway.model.errors import StartupError
from gateway.model.events import Event
from gateway.model.jobs import JobKind
from gateway.model.settings import Config
from gateway.ports.setup import Finding, failure, ok, skipped, warning
from hooks.hook import Hook, matches

_SQLITE_SUFFIXES = (".db", ".db-wal", ".db-shm", ".lock")
_FIX = "Run this as the gateway's user, or set dataDir to a folder that this user owns."

_MOST_READ = 1000
_MOST_BACKLOGS = 10
_LATE = timedelta(minutes=1)  # a running gateway acts on a deadline within seconds
_RETRY = "press Retry on the inbox's Status page"
_REPLAY = "run `sayso hooks replay --all`"


def check_database(loaded: LoadedConfig, results: Results) -> bool | None:
    """Returns whether a gateway is serving it, or None if that cannot be told."""
    config, is_served = loaded.config, None
    try:
        with inspecting(config) as found:
            check_intact(found)
            is_served = found.is_served
            check_config_in_force(loaded.in_force.latest, loaded.problems, found, results)
            if found.db and found.format == newest_format():
                tables = Tables(found.db)
                results.add(Check.STUCK_WORK, *_check_stuck_work(tables, is_served))
                results.add(Check.REPLIES, _check_replies(tables, loaded.hooks.values()))
                check_key(config, found.db)
            results.add(Check.DATABASE, _check_data_dir(config) or _check_format(found))
    except StartupError as error:
        results.add(Check.DATABASE, failure(str(error)))
    for check in (Check.CONFIG_IN_FORCE, Check.STUCK_WORK, Check.REPLIES):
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


def _check_data_dir(config: Config) -> Finding | None:
    """Raises `StartupError` for a local key that cannot be read."""
    folder = config.data_dir
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return failure(f"This user cannot write in {folder}. {_FIX}")
    if nearest == folder and not _may_change_mode(folder):
        return failure(f"{folder} belongs to another user, so it cannot be made private. {_FIX}")
    for path in _sqlite_files(config):
        if path.exists() and not os.access(path, os.W_OK):
            return failure(
                f"This user cannot write to {path}. "
                "Run this as the gateway's user, or give the file to that user."
            )
    if not config.keys and (folder / LOCAL_KEY_FILE).exists():
        read_secret(folder / LOCAL_KEY_FILE)
    return None


def _may_change_mode(folder: Path) -> bool:
    return os.geteuid() in (0, folder.stat().st_uid)


def _sqlite_files(config: Config) -> list[Path]:
    if config.database:
        return []
    return [(config.data_dir / SQLITE_FILE).with_suffix(suffix) for suffix in _SQLITE_SUFFIXES]


def _check_stuck_work(tables: Tables, is_served: bool) -> list[Finding]:
    found = [
        *_refused_cards(tables),
        *_failing_jobs(tables),
        *_chat_backlogs(tables),
        *_out_of_reach(tables),
        *_left_waiting(tables, is_served),
    ]
    return found or [ok(f"None, with {counted(Backlog(tables.db).pending(), 'request')} open.")]


def _refused_cards(tables: Tables) -> Iterator[Finding]:
    refused = tables.deliveries.refused_and_open(_MOST_READ)
    for chat in dict.fromkeys(delivery.chat for delivery in refused):
        there = [delivery for delivery in refused if delivery.chat == chat]
        yield failure(
            f"{chat} refused {counted(len(there), 'open card')}, such as {there[0].request_id}: "
            f"{_first_line(there[0].last_error)} Then {_RETRY}."
        )


def _failing_jobs(tables: Tables) -> Iterator[Finding]:
    for kind, jobs in Backlog(tables.db).jobs().items():
        failing = tables.outbox.failing([kind], _MOST_READ)
        if jobs.given_up:
            last = next((job for job in failing if job.failed), None)
            cause = f" The last, for {last.target}: {_first_line(last.last_error)}" if last else ""
            yield failure(
                f"Gave up on {counted(jobs.given_up, f'{kind} job')}.{cause} "
                f"Mend the cause, then {_REPLAY if kind is JobKind.HOOK else _RETRY}."
            )
        if retried := [job for job in failing if not job.failed]:
            yield warning(
                f"Still retrying {counted(len(retried), f'{kind} job')}. The last, for "
                f"{retried[0].target}: {_first_line(retried[0].last_error)} Mend the cause."
            )


def _chat_backlogs(tables: Tables) -> Iterator[Finding]:
    for backlog in Backlog(tables.db).of_chats(clock.now())[:_MOST_BACKLOGS]:
        state = "Folded into a summary in" if backlog.is_folded else "Still queued for"
        yield warning(
            f"{state} {backlog.chat}: {counted(backlog.cards, 'card')} from {backlog.asker}. "
            f"`sayso list --status pending --asked-by {backlog.asked_by}` shows the requests."
        )


def _out_of_reach(tables: Tables) -> Iterator[Finding]:
    oldest, more = list_stuck(tables)
    if oldest:
        yield failure(
            f"Too few people are left to settle {counted(len(oldest) + more, 'request')}, such as "
            f"{oldest[0].id}. Reassign or cancel each, or add the missing people to the config."
        )


def _left_waiting(tables: Tables, is_served: bool) -> Iterator[Finding]:
    overdue = len(tables.requests.due(clock.now() - _LATE, _MOST_READ))
    queued = sum(jobs.queued for jobs in Backlog(tables.db).jobs().values())
    if is_served and overdue:
        yield failure(
            f"The gateway is over a minute late with {counted(overdue, 'deadline')}. "
            "Read its log, check the machine's clock, and restart it."
        )
    elif not is_served and (overdue or queued):
        yield warning(
            f"Waiting for the gateway: {counted(queued, 'job')} and "
            f"{counted(overdue, 'passed deadline')}. Start it with `sayso serve`."
        )


def _check_replies(tables: Tables, hooks: Collection[Hook]) -> Finding:
    def is_hooked(event: Event) -> bool:
        return any(matches(hook, event) for hook in hooks)

    period = f"the last {LOOK_BACK.days} days"
    unused = unused_replies(tables, is_hooked, clock.now())
    if not unused:
        return ok(f"None went unheard in {period}.")
    return warning(
        f"Nothing consumed what people typed on {counted(len(unused), 'card')} in {period}. "
        f"Read the newest with `sayso show {unused[0].id}`. To act on replies, add a "
        "hitl:responded hook, or ask with `onReply: conversation` and give the bot's role a `run`."
    )


def _first_line(error: str | None) -> str:
    """A command's output follows the first line."""
    return (error or "No cause was recorded.").partition("\n")[0]
