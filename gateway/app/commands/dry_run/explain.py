"""`sayso route explain` and `sayso rules explain`. The second also says why each rule applies."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gateway.app.commands.dry_run import stages
from gateway.app.commands.dry_run.cases import Case
from gateway.app.commands.dry_run.made_up import ANY_KEY, fields_given, made_up_case
from gateway.app.commands.dry_run.options import ALL_OPTIONS
from gateway.app.commands.dry_run.records import Records, records_if_readable, records_of
from gateway.app.commands.dry_run.stored import stored_case, was_redacted
from gateway.app.loaded_config import LoadedConfig
from gateway.core.logic.tiers import most_approvals_needed
from gateway.features.rules.tracing import Finding, Trial, try_rules
from gateway.infra.text.redaction import Redactor
from gateway.model.errors import SaysoError
from gateway.model.grants import Grant
from gateway.model.requests import CLAIMABLE_KIND, Request
from gateway.model.tokens import REQUEST_ID_PREFIX
from sayso import UsageError
from sayso.cli import values
from sayso.cli.terminal import literal, one_line, print_json, print_text, shorten

_WIDEST_VALUE = 120


@dataclass(frozen=True)
class _Explanation:
    case: Case
    request: Request
    previews: list[stages.StagePreview]
    allowance: Grant | None


async def explain_route(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    fields = fields_given(args, {})
    with records_if_readable(loaded.config) as records:
        config = records.as_it_stands(loaded.config)

        def case_of(kind: str) -> Case:
            asked = {**fields, "kind": kind}
            return made_up_case(asked, args.sub_agent, config, loaded.brain, records).blocking()

        is_approval = not fields.keys().isdisjoint(("approvalsNeeded", "notBy", "call"))
        case = case_of(args.kind or (CLAIMABLE_KIND if is_approval else "question"))
        if args.kind is None and _would_count_approvals(case.outcome()):
            case = case_of(CLAIMABLE_KIND)
        explanation = _explain(case, records)
    if isinstance(explanation, SaysoError):
        raise explanation
    if args.json:
        print_json(_row(explanation))
    else:
        print_text("\n".join(_lines(explanation, assumes_blocking=True)))
    return 0


async def explain_rules(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    given = args.request or "{}"
    is_an_id = given.startswith(REQUEST_ID_PREFIX) and "." not in given
    if is_an_id and any(getattr(args, name) for name in ALL_OPTIONS):
        raise UsageError("A stored request is explained as it is. Give its id or flags, not both.")
    fields = {} if is_an_id else fields_given(args, _read_json(given))
    with (records_of if is_an_id else records_if_readable)(loaded.config) as records:
        config, brain = records.as_it_stands(loaded.config), loaded.brain
        if is_an_id:
            stored = records.request(given)
            case = stored_case(stored, records.superseded_by(stored), config, brain)
        else:
            case = made_up_case(fields, args.sub_agent, config, brain, records)
        outcome = _explain(case, records)
    _print_with_trials(case, outcome, as_json=args.json)
    return 1 if isinstance(outcome, SaysoError) else 0


def _print_with_trials(case: Case, outcome: _Explanation | SaysoError, *, as_json: bool) -> None:
    builder = case.builder
    trials = list(try_rules(builder.config.rules, builder.facts(case.worded)))
    redactor = Redactor(builder.config.secrets)
    rows = [_trial_row(trial, redactor) for trial in trials]
    if isinstance(outcome, SaysoError):
        result = {"error": {"code": outcome.code, "message": outcome.message}}
        lines = [f"It would be refused with {outcome.code}: {_harmless(outcome.message)}"]
        lines += _caveats(case)
    else:
        result, lines = _row(outcome), list(_lines(outcome, assumes_blocking=False))
    if as_json:
        print_json({"rules": rows, **result})
    else:
        tried = [*map(_trial_text, rows)] or ["The config has no rules."]
        print_text("\n".join([*tried, "", *lines]))


def _would_count_approvals(outcome: Request | SaysoError) -> bool:
    """A question would ignore the number that its tiers need."""
    tiers = outcome.rules.stages if isinstance(outcome, Request) else ()
    return any(tier.approvals_needed > 1 for tier in tiers)


def _read_json(given: str) -> dict[str, Any]:
    read = values.json_object if given.lstrip().startswith(("{", "[")) else values.json_file
    try:
        return read(given)
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"REQUEST: {error}. Give a request's id, JSON, or a JSON file.") from None


def _explain(case: Case, records: Records) -> _Explanation | SaysoError:
    request = case.outcome()
    if isinstance(request, SaysoError):
        return request
    config, chief_role = case.builder.config, case.builder.brain.manifest.chief_role
    previews = () if request.rules.denial else stages.preview_stages(request, config, chief_role)
    return _Explanation(case, request, list(previews), case.allowance_for(request, records))


def _row(explanation: _Explanation) -> dict[str, Any]:
    request, stored = explanation.request, explanation.case.stored
    rules = request.rules
    row: dict[str, Any] = {
        "rule": rules.rule,
        "denial": rules.denial,
        "allowance": explanation.allowance.id if explanation.allowance else None,
        "route": rules.route,
        "kind": request.kind,
        "risk": rules.risk,
        "approvalsNeeded": None if rules.denial else most_approvals_needed(request),
        "stages": [stages.preview_row(preview) for preview in explanation.previews],
    }
    if stored:
        row["stored"] = {"rule": stored.rules.rule, "redacted": was_redacted(stored.payload)}
    return row


def _lines(explanation: _Explanation, *, assumes_blocking: bool) -> Iterator[str]:
    request, previews = explanation.request, explanation.previews
    rules = request.rules
    what = f"Request: {request.kind}, risk {rules.risk}. Nothing was sent."
    if rules.denial:
        yield f"The rule {rules.rule} denies it, and nobody is asked: {rules.denial}"
        yield what
    else:
        yield f"Route: {rules.route or 'none, so there is one tier'}. {what}"
        yield from _what_its_rule_does(explanation)
    yield from _caveats(explanation.case)
    if allowance := explanation.allowance:
        yield f"The allowance {allowance.id} would pass it now. Without that, these are asked:"
    for preview in previews:
        yield "\n" + "\n  ".join(stages.preview_lines(preview))
    if previews:
        yield "\n" + stages.ending(request, previews[-1], assumes_blocking=assumes_blocking)


def _what_its_rule_does(explanation: _Explanation) -> Iterator[str]:
    rules, config = explanation.request.rules, explanation.case.builder.config
    chosen = explanation.case.worded.sent.route
    if rules.rule is None:
        if config.rules:
            only_owners = ", so only owners may approve" if rules.owners_only else ""
            yield f"No rule governs it{only_owners}."
        return
    does = "says who is asked" if rules.routed_by_rule else "leaves who is asked as it is"
    yield f"The rule {rules.rule} governs it, and {does}."
    if chosen and chosen != rules.route:
        yield f"The route {_harmless(chosen)}, which the asker chose, does not count."


def _caveats(case: Case) -> Iterator[str]:
    if case.builder.config.rules and case.builder.asker.key == ANY_KEY:
        yield "It is taken to come from a key that no rule names. To name one, give --key."
    if stored := case.stored:
        rule = f"the rule {stored.rules.rule}" if stored.rules.rule else "no rule"
        yield f"This is {stored.id} as if it were asked again now. As stored, {rule} governs it."
        if was_redacted(stored.payload):
            yield "Secrets were taken out of its text, so the conditions here do not see them."


def _trial_row(trial: Trial, redactor: Redactor) -> dict[str, Any]:
    return {
        "name": trial.rule.name,
        "finding": trial.finding,
        "part": trial.part,
        "values": {
            path: redactor.json(value, path.rpartition(".")[2])
            for path, value in trial.values.items()
        },
        "cause": trial.cause,
    }


def _trial_text(row: dict[str, Any]) -> str:
    part = one_line(row["part"])
    if row["finding"] is Finding.MATCHES:
        return f"{row['name']} matches: {part}"
    verdict = f"cannot be evaluated, as {row['cause']}" if row["cause"] else "does not match"
    seen = (f"\n  {path} is {_shown(value)}" for path, value in row["values"].items())
    return f"{row['name']} {verdict}: {part}{''.join(seen)}"


def _shown(value: Any) -> str:
    return literal(shorten(json.dumps(value, ensure_ascii=False), _WIDEST_VALUE))


def _harmless(text: str) -> str:
    return literal(one_line(text))
