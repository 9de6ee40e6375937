"""`sayso bulk`"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso.cli import table, terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_url_flag
from sayso.clients import Client
from sayso.errors import UsageError

SUMMARY = "approve, deny or cancel many requests at once"

LARGEST_BATCH = 200
DONE = {"approve": "approved", "deny": "denied", "cancel": "cancelled"}


@dataclass(frozen=True)
class Outcome:
    hitl_id: str
    skipped_for: str | None = None
    message: str = ""
    counted: bool = False  # as one of the approvals that it needs
    cancelled: bool = False


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("verdict", choices=DONE, type=str.lower, help="what to do with each")
    ids = parser.add_argument("ids", metavar="ID", nargs="+", type=values.text, help="a request")
    ids.required = False  # With nargs="*", argparse would refuse an ID after a flag.
    parser.add_argument(
        "--from",
        dest="listing",
        metavar="FILE",
        help="in place of IDs: a table from `sayso list`, or one id a line; - is stdin",
    )
    parser.add_argument("--note", metavar="TEXT", help="goes with each, or is why it is cancelled")
    add_url_flag(parser)
    add_examples(
        parser,
        "sayso list --status pending --tag refund --all > batch.txt",
        'sayso bulk approve --from batch.txt --note "Checked"',
        "sayso list --status pending --asked-by key:ci --all | sayso bulk deny --from -",
        then="Delete from the file the rows that you do not mean. To approve or deny, "
        "SAYSO_TOKEN must be the key of a person who may. Denying cancels a request that has no "
        "Deny button. It exits 1 if any is refused.",
    )


def run(args: argparse.Namespace) -> int:
    if (args.ids is None) == (args.listing is None):
        raise UsageError("Give either IDs or --from FILE. See `sayso bulk --help`.")
    ids = list(dict.fromkeys(args.ids or _ids_in(args.listing)))
    outcomes = []
    with Client(args.url) as client:
        for outcome in _carry_out(client, args, ids):
            outcomes.append(outcome)
            if not args.json:  # Said at once, as an outage may cut the rest short.
                words = outcome.message or DONE["cancel" if outcome.cancelled else args.verdict]
                terminal.print_text(terminal.one_line(f"{outcome.hitl_id} {words}"))
    _sum_up(outcomes, args)
    return Exit.REFUSED if any(outcome.skipped_for for outcome in outcomes) else Exit.OK


def _ids_in(path: str) -> list[str]:
    """Only a line's first word counts, so an id in a title is never taken for a row's."""
    try:
        listing = values.file_text(path)
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"--from: {error}. Name a file that `sayso list` wrote.") from None
    rows = (line.split() for line in listing.split("\n"))
    return [words[0] for words in rows if words and words[0] not in ("ID", table.DETAIL)]


def _carry_out(client: Client, args: argparse.Namespace, ids: Sequence[str]) -> Iterator[Outcome]:
    for start in range(0, len(ids), LARGEST_BATCH):
        batch = ids[start : start + LARGEST_BATCH]
        result = client.bulk(batch, args.verdict, args.note)
        for hitl_id in batch:
            reason, message = result.skipped.get(hitl_id), result.messages.get(hitl_id, "")
            counted, cancelled = hitl_id in result.counted, hitl_id in result.cancelled
            yield Outcome(hitl_id, reason, message, counted, cancelled)


def _sum_up(outcomes: Sequence[Outcome], args: argparse.Namespace) -> None:
    decided = [it.hitl_id for it in outcomes if not (it.skipped_for or it.counted)]
    cancelled = [it.hitl_id for it in outcomes if it.cancelled]
    counted = [{"hitlId": it.hitl_id, "message": it.message} for it in outcomes if it.counted]
    skipped = [
        {"hitlId": outcome.hitl_id, "reason": outcome.skipped_for, "message": outcome.message}
        for outcome in outcomes
        if outcome.skipped_for
    ]
    if args.json:
        terminal.print_json(
            {"decided": decided, "cancelled": cancelled, "counted": counted, "skipped": skipped}
        )
        return
    instead = len(cancelled) if args.verdict == "deny" else 0
    summary = f"{len(decided) - instead} of {len(outcomes)} {DONE[args.verdict]}."
    if instead:
        summary += f" {instead} cancelled, having no Deny button."
    if counted:
        summary += f" On {len(counted)}, your approval was counted, and more are needed."
    if skipped:
        summary += f" {len(skipped)} skipped: `sayso show ID` says where each stands."
    terminal.tell(summary)
