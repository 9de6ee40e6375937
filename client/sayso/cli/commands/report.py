"""`sayso report`"""

import argparse
import shlex
from collections.abc import Sequence
from datetime import timedelta

from sayso.cli import terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_url_flag
from sayso.cli.table import GAP
from sayso.clients import Client
from sayso.results import AlwaysApproved, Figures, Report

SUMMARY = "count how requests ended, and how long they waited"

_ALWAYS_SHOWN = ("ASKED", "APPROVED", "DENIED", "EXPIRED", "ALLOWANCE", "MEDIAN", "P90")
_UNITS = (("d", timedelta(days=1)), ("h", timedelta(hours=1)), ("m", timedelta(minutes=1)))
_NO_TIME = "-"


def configure(parser: argparse.ArgumentParser) -> None:
    add_url_flag(parser)
    parser.add_argument(
        "--by", choices=("person", "rule", "key"), default="key", help="what a row is (key)"
    )
    parser.add_argument(
        "--window",
        metavar="WHEN",
        type=values.text,
        default="30d",
        help="opened today, yesterday, in 7d, 30d (the default) or FROM/TO, or all",
    )
    add_examples(
        parser,
        "sayso report --by person",
        "sayso report --by rule --window 2026-03-01/2026-03-31",
        then="MEDIAN and P90 are waits for an answer, and OLDEST is the age of the oldest pending "
        "request. An owner also gets the approvals that could be left to an allowance.",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        report = client.report(args.by, args.window)
    if args.json:
        terminal.print_json(report.raw)
    elif report.rows or report.total.asked or report.total.pending:
        terminal.print_text(_table(report) + _suggestions(report.always_approved))
    else:
        terminal.tell("No request that this key can read was opened in that time.")
    return Exit.OK


def _table(report: Report) -> str:
    """A lesser column is left out while it has nothing to say."""
    named = [(name or "(no rule)", figures) for name, figures in report.rows.items()]
    named.append(("(all)", report.total))
    names = [report.by.upper(), *(terminal.literal(name) for name, _ in named)]
    rows = [_cells(figures) for _, figures in named]
    width = max(map(terminal.width_of, names))
    columns = [[name + " " * (width - terminal.width_of(name)) for name in names]]
    for heading in rows[0]:
        cells = [row[heading] for row in rows]
        if heading in _ALWAYS_SHOWN or set(cells) - {"0", _NO_TIME}:
            width = max(map(len, [heading, *cells]))
            columns.append([cell.rjust(width) for cell in [heading, *cells]])
    return "\n".join(GAP.join(line) for line in zip(*columns, strict=True))


def _cells(figures: Figures) -> dict[str, str]:
    return {
        "ASKED": str(figures.asked),
        "APPROVED": str(figures.approved),
        "DENIED": str(figures.denied),
        "ANSWERED": str(figures.answered),
        "EXPIRED": str(figures.expired),
        "CANCELLED": str(figures.cancelled),
        "ALLOWANCE": str(figures.passed_by_allowance),
        "REMEMBERED": str(figures.remembered),
        "OTHERS": str(figures.left_to_others),
        "PENDING": str(figures.pending),
        "MEDIAN": _short(figures.median_wait),
        "P90": _short(figures.p90_wait),
        "OLDEST": _short(figures.oldest_pending),
    }


def _short(length: timedelta | None) -> str:
    if length is None:
        return _NO_TIME
    for symbol, unit in _UNITS:
        if length >= unit:
            return f"{length / unit:.1f}{symbol}"
    return f"{length.total_seconds():.1f}s"


def _suggestions(classes: Sequence[AlwaysApproved]) -> str:
    if not classes:
        return ""
    heading = "Always approved. Narrow each condition to what you mean before you allow it:"
    return "\n\n".join(["", heading, *map(_suggestion, classes)])


def _suggestion(found: AlwaysApproved) -> str:
    what = found.call or "approvals with no call"
    who = f"{found.role} agents of key:{found.key}" if found.role else f"key:{found.key}"
    rule = f" under the rule {found.rule}" if found.rule else ""
    expired = f", {found.expired} expired" if found.expired else ""
    terms = found.allowance
    key = ["--key", terms["key"]] if "key" in terms else []
    words = ["sayso", "grants", "allow", terms["subject"], *key, "--when", terms["when"]]
    about = terminal.literal(f"{what} from {who}{rule}: {found.approved} approved{expired}")
    return f"{about}\n  {shlex.join(words)} --for 7d"
