"""`sayso list`"""

import argparse
import shutil
import sys

from sayso.cli import table, terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_url_flag
from sayso.clients import Client
from sayso.fields import Filters
from sayso.results import Json, Page

SUMMARY = "list the requests that your key can read"

LARGEST_PAGE = 200


def configure(parser: argparse.ArgumentParser) -> None:
    add_url_flag(parser)
    add_filters(parser.add_argument_group("filters"))
    paging = parser.add_argument_group("order and paging")
    paging.add_argument(
        "--sort",
        choices=("oldest", "newest", "expiry", "risk", "decided"),
        help="default: oldest for --status pending, else newest",
    )
    paging.add_argument(
        "-n", "--limit", metavar="N", type=int, help="requests a page (50; up to 200)"
    )
    paging.add_argument("--cursor", type=values.text, help="go on from an earlier page")
    paging.add_argument("--all", action="store_true", help="read every page")
    paging.add_argument(
        "--full",
        dest="detail",
        action="store_const",
        const="full",
        help="with --json, add each one's delivery and timeline",
    )
    paging.add_argument("--facets", action="store_true", default=None, help="add counts")
    add_examples(
        parser,
        "sayso list --status pending --sort risk",
        "sayso list --status pending --asked-by key:ci --facets",
        "sayso list --window 7d -q refund --all",
        then="Then `sayso show ID` reads one, `sayso answer` decides one, and `sayso bulk` many.",
    )


def add_filters(group: argparse._ArgumentGroup) -> None:
    for flag, meaning in (
        ("--status", "pending, answered, cancelled or expired"),
        ("--kind", "such as approval or question"),
        ("--producer", "the system that asked"),
        ("--tag", "one of its tags"),
        ("--asked-by", "such as role:planner, or key:ci for that key and its agents"),
        ("--risk", "safe, moderate, dangerous or restricted"),
        ("--rule", "the rule that governs it"),
        ("--route", "its route"),
        ("--verdict", "such as approved or denied"),
        ("--approved-by", "a person who approved it"),
    ):
        group.add_argument(flag, action="append", type=values.text, help=f"{meaning}; repeatable")
    for flags, name, metavar, meaning in (
        (["--agent"], "agent_id", "ID", "the agent that asked"),
        (["--run"], "run_id", "ID", "its run"),
        (["--session"], "session_id", "ID", "its session"),
        (
            ["--responder"],
            "responder",
            "WHO",
            "person, dashboard, boss, agent, assistant, other, rule, remembered, allowance "
            "or best_judgment",
        ),
        (["--feature"], "feature", "NAME", "the feature that asked"),
        (["--entity"], "entity", "NAME", "the thing it is about"),
        (["--capability"], "capability", "NAME", "grant requests and approvals that name it"),
        (["-q", "--search"], "q", "TEXT", "text on the card, an id, a tag or an asker"),
        (
            ["--window"],
            "window",
            "WHEN",
            "decided today, yesterday, 7d, 30d or FROM/TO, or pending",
        ),
    ):
        group.add_argument(*flags, dest=name, metavar=metavar, type=values.text, help=meaning)
    group.add_argument(
        "--stuck", action="store_true", default=None, help="closed, but what waited was not woken"
    )
    group.add_argument(
        "--closes-within",
        dest="closes_within_hours",
        metavar="DURATION",
        type=values.hours,
        help="pending, and expiring that soon",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        page = _read(client, args)
    if args.json:
        facets = {} if page.facets is None else {"facets": page.facets}
        rows = [request.raw for request in page]
        terminal.print_json({"items": rows, "nextCursor": page.next_cursor, **facets})
        return Exit.OK
    if page.items:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        terminal.print_text(table.draw(page.items, width))
    else:
        terminal.tell("No requests match.")
    if page.facets:
        terminal.print_text(_describe_facets(page.facets))
    if page.next_cursor:
        terminal.tell(f"There are more. Add --all, or --cursor={page.next_cursor}")
    return Exit.OK


def _read(client: Client, args: argparse.Namespace) -> Page:
    filters = {name: getattr(args, name) for name in Filters.__annotations__}
    if args.all and args.limit is None:
        filters["limit"] = LARGEST_PAGE
    first = page = client.list(**filters)
    items = list(first)
    while args.all and page.next_cursor:
        filters.update(cursor=page.next_cursor, facets=None)
        page = client.list(**filters)
        items.extend(page)
    return Page(tuple(items), page.next_cursor, first.facets)


def _describe_facets(facets: Json) -> str:
    lines = [""]
    for name, counts in facets.items():
        if counts:
            listed = ", ".join(f"{value} {count}" for value, count in counts.items())
            lines.append(terminal.one_line(f"{name}: {listed}"))
    return "\n".join(lines)
