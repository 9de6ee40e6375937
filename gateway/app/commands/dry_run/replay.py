"""`sayso rules replay`: what a draft of the config would have made of the stored requests."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from adapters.registry import PLATFORMS
from gateway.app.commands.dry_run.records import Records, records_of
from gateway.app.commands.dry_run.stages import listed
from gateway.app.commands.dry_run.stored import stored_case, was_redacted
from gateway.app.loaded_config import LoadedConfig
from gateway.core.logic.edits import edit_of
from gateway.features.queue.logic import span_of
from gateway.features.queue.model import TimeSpan
from gateway.features.rules.comparing import Tier, Treatment, differences, treatment_of
from gateway.infra.config.files import SavedConfig
from gateway.infra.config.in_force import ConfigInForce
from gateway.infra.config.loading import find_config, read_config
from gateway.infra.config.problems import Problem, ProblemsError
from gateway.infra.db.opening import SQLITE_FILE
from gateway.infra.text.units import counted
from gateway.model import clock
from gateway.model.brain import Brain
from gateway.model.errors import InvalidInputError, SaysoError, UnauthorizedError
from gateway.model.json_model import iso
from gateway.model.requests import Request
from gateway.model.settings import Config
from sayso import UsageError
from sayso.cli import values
from sayso.cli.terminal import literal, one_line, print_json, print_text, shorten, tell

_BEGINNING = datetime.fromtimestamp(0, UTC)
_WIDEST_TITLE = 60


@dataclass(frozen=True, slots=True)
class _Change:
    """It keeps little of the request, as there may be very many."""

    id: str
    opened_at: datetime
    asked_by: str
    title: str
    was_redacted: bool
    as_edited: bool  # as it was asked, it would not differ
    before: Treatment
    after: Treatment


@dataclass
class _Replay:
    current: Config
    draft: Config
    brain: Brain
    records: Records
    changes: list[_Change] = field(default_factory=list)
    replayed: int = 0
    redacted: int = 0
    # What the draft made of each request whose revision is still to come.
    _superseded: dict[str, Request | None] = field(default_factory=dict)

    def take(self, request: Request) -> None:
        if not request.rules.credential.startswith(("key:", "agent:")):
            return  # the gateway asked it itself, and no rule governs that
        older = self.records.superseded_by(request)
        now = stored_case(request, older, self.current, self.brain)
        older_in_draft = self._superseded.pop(older.id, older) if older else None
        drafted = stored_case(request, older_in_draft, self.draft, self.brain)
        outcome = self._refusal_of_its_key(request) or drafted.outcome()
        if request.follow_up.superseded_by:
            self._superseded[request.id] = outcome if isinstance(outcome, Request) else None

        self.replayed += 1
        self.redacted += was_redacted(request.payload)
        before = treatment_of(now.outcome() if _has_moved(request) else request, self.current)
        after = treatment_of(outcome, self.draft)
        if differences(before, after):
            self.changes.append(_change(request, before, after, as_edited=False))
        elif (edit := edit_of(request)) and edit.by:
            before = treatment_of(now.edited_to(edit.values).outcome(), self.current)
            after = treatment_of(drafted.edited_to(edit.values).outcome(), self.draft)
            if differences(before, after):
                self.changes.append(_change(request, before, after, as_edited=True))

    def _refusal_of_its_key(self, request: Request) -> SaysoError | None:
        name = request.rules.owner
        if self.current.key(name) and not self.draft.key(name):
            return UnauthorizedError(f"The draft has no key {name}.")
        return None


async def replay(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    path = find_config(args.draft) or args.draft
    current = loaded if loaded.config_path else _likely_in_use(path, loaded)
    draft = _read_draft(path, current)
    span = _span_of(args.window, current.config)
    with records_of(current.config) as records:
        in_use, drafted = records.as_it_stands(current.config), records.as_it_stands(draft.config)
        run = _Replay(in_use, drafted, draft.brain, records)
        for request in records.opened_between(span.start, span.end):
            run.take(request)
    if args.json:
        print_json(_report_row(run))
    else:
        print_text("\n".join(_report_lines(run, args.window)))
    return 0


def _likely_in_use(draft: Path, defaults: LoadedConfig) -> LoadedConfig:
    """For when no config was named, and there is none in this folder."""
    beside = draft.with_name("config.yaml")
    if beside.exists():
        return LoadedConfig.load(beside, needs_brain=False, allows_leavers=True)
    tell("No config in use was found, so the draft is read where it lies. --current names one.")
    alone = LoadedConfig.load(draft, needs_brain=False)
    has_a_database = alone.config.database or (alone.config.data_dir / SQLITE_FILE).exists()
    return alone if has_a_database else defaults


def _read_draft(path: Path, current: LoadedConfig) -> LoadedConfig:
    """As it would be read if it were saved over the config in use."""
    saved = SavedConfig.read(path)
    if in_use := current.in_force.latest.saved:
        saved = replace(in_use, file=replace(saved.file, path=in_use.file.path))

    def in_the_draft(problem: Problem) -> Problem:
        return replace(problem, file=path) if problem.file == saved.file.path else problem

    try:
        draft = LoadedConfig(ConfigInForce.at_start(read_config(saved, PLATFORMS), frozenset()))
    except ProblemsError as error:
        raise ProblemsError(map(in_the_draft, error.problems)) from None
    problems = [in_the_draft(it) for it in draft.problems if it.file == saved.file.path]
    if any(problem.is_error for problem in problems):
        raise ProblemsError(problems)
    for problem in problems:
        tell(str(problem))
    return draft


def _span_of(window: str, config: Config) -> TimeSpan:
    now = clock.now()
    try:
        return span_of(window, now, config.timezone) or TimeSpan(_BEGINNING, now)
    except InvalidInputError as error:
        if "/" in window:
            raise UsageError(f"--{error.message}") from None
    try:
        return TimeSpan(now - min(values.duration(window), now - _BEGINNING), now)
    except (argparse.ArgumentTypeError, OverflowError):
        raise UsageError(
            "--window takes a length such as 12h or 90d, today, yesterday, all, or FROM/TO, as in "
            "2026-03-01/2026-03-31."
        ) from None


def _has_moved(request: Request) -> bool:
    """Whether a reassignment or an edit may have changed the tiers that it opened with."""
    edit = edit_of(request)
    was_edited = edit is not None and bool(edit.by or request.votes_and_advice.cleared)
    return was_edited or any(stage.pinned for stage in request.rules.stages)


def _change(request: Request, before: Treatment, after: Treatment, *, as_edited: bool) -> _Change:
    return _Change(
        id=request.id,
        opened_at=request.created_at,
        asked_by=request.context.asked_by,
        title=request.payload.headline[:300],
        was_redacted=was_redacted(request.payload),
        as_edited=as_edited,
        before=before,
        after=after,
    )


def _report_row(run: _Replay) -> dict[str, Any]:
    return {
        "replayed": run.replayed,
        "redacted": run.redacted,
        "differences": [
            {
                "hitlId": change.id,
                "createdAt": iso(change.opened_at),
                "askedBy": change.asked_by,
                "title": change.title,
                "redacted": change.was_redacted,
                "asEdited": change.as_edited,
                "differsIn": differences(change.before, change.after),
                "was": _treatment_row(change.before),
                "wouldBe": _treatment_row(change.after),
            }
            for change in run.changes
        ],
    }


def _treatment_row(treatment: Treatment) -> dict[str, Any]:
    refusal = treatment.refusal
    return {
        "rule": treatment.rule,
        "error": {"code": refusal[0], "message": refusal[1]} if refusal else None,
        "denial": treatment.denial,
        "tiers": [
            {"approvers": tier.approvers, "approvalsNeeded": tier.approvals_needed}
            for tier in treatment.tiers
        ],
    }


def _report_lines(run: _Replay, window: str) -> Iterator[str]:
    """Requests that would change in the same way are listed together."""
    alike = defaultdict(list)
    for change in run.changes:
        alike[change.before, change.after].append(change)
    for (before, after), changes in alike.items():
        yield f"{counted(len(changes), 'request')} would {_change_in_words(before, after)}:"
        yield f"  Was:      {_treatment_text(before)}"
        yield f"  Would be: {_treatment_text(after)}"
        yield from (_change_text(change, run.current) for change in changes)
        yield ""
    differing = f"{len(run.changes):,}" if run.changes else "none"
    yield (
        f"Of {counted(run.replayed, 'request')} in the window {window}, {differing} would have "
        f"differed. They were read from {run.records.where}, and nothing was written."
    )
    if run.redacted:
        yield (
            f"Secrets were taken out of the text of {run.redacted:,} of them, so the draft's "
            "conditions could not see all that was sent."
        )


def _change_in_words(before: Treatment, after: Treatment) -> str:
    if after.refusal or after.denial:
        return "be refused" if after.refusal else "be denied"
    if before.refusal or before.denial:
        return "be put to someone"
    return f"differ in {' and '.join(differences(before, after))}"


def _treatment_text(treatment: Treatment) -> str:
    if treatment.refusal:
        code, message = treatment.refusal
        return f"refused with {code}: {literal(one_line(message))}"
    if treatment.denial:
        return f"denied by the rule {treatment.rule}: {one_line(treatment.denial)}"
    asked = "; then ".join(map(_tier_text, treatment.tiers)) or "nobody"
    return f"{asked} ({f'rule {treatment.rule}' if treatment.rule else 'no rule'})"


def _tier_text(tier: Tier) -> str:
    return f"{tier.approvals_needed} of {listed(tier.approvers)}"


def _change_text(change: _Change, config: Config) -> str:
    opened = f"{change.opened_at.astimezone(config.timezone):%Y-%m-%d %H:%M}"
    title = shorten(literal(one_line(change.title)), _WIDEST_TITLE)
    edited = "  as edited" if change.as_edited else ""
    return f"  {change.id}  {opened}  {one_line(change.asked_by)}{edited}  {title}"
