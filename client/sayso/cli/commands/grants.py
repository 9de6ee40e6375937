"""`sayso grants`"""

import argparse

from sayso.cli import terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_url_flag
from sayso.clients import Client
from sayso.errors import UsageError
from sayso.fields import BudgetFields
from sayso.results import Grant

SUMMARY = "list, check, give, extend and revoke grants and allowances"

_GRANT_ID = "the grant's id, as `sayso grants list` shows it"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, act: object, summary: str) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=summary, description=summary)
        own.set_defaults(act=act)
        add_url_flag(own)
        return own

    listing = action("list", _list, "the grants that stand")
    listing.add_argument("--status", help="live (default), spent, expired, revoked, ended or all")
    listing.add_argument("--subject", help="such as role:mailer")
    listing.add_argument("--capability", help="only grants that hold it")

    check = action("check", _check, "exit 0 if a capability may be used, else 77; spends a call")
    check.add_argument("capability", metavar="CAPABILITY", help="such as email:send")
    check.add_argument("--agent", metavar="ID", help="check for this agent of the key's")
    check.add_argument("--ask", action="store_true", help="ask an owner if the grant is missing")

    give = action("give", _give, "give a grant, as an owner")
    give.add_argument("subject", metavar="SUBJECT", help="such as role:mailer or run:deploy-42")
    give.add_argument("capabilities", metavar="CAPABILITY", nargs="+", help="such as email:send")
    _add_terms(give)

    allow = action("allow", _allow, "approve a class of requests in advance, as an owner")
    allow.add_argument("subject", metavar="SUBJECT", help="who asks, such as key:billing")
    allow.add_argument(
        "--when", metavar="CEL", type=values.text, required=True, help="which approvals it passes"
    )
    _add_terms(allow)
    allow.add_argument(
        "--sum", metavar="CEL", type=values.text, help="what a budget adds up for each request"
    )
    allow.add_argument("--at-most", metavar="AMOUNT", type=float, help="the size of the budget")
    allow.add_argument("--per", metavar="DURATION", help="its rolling window, such as 1d")

    extend = action("extend", _extend, "add time or calls to a grant")
    extend.add_argument("id", metavar="ID", help=_GRANT_ID)
    extend.add_argument(
        "--by", dest="hours", metavar="DURATION", type=values.hours, help="how much longer"
    )
    extend.add_argument("--calls", metavar="N", type=int, help="how many more")

    revoke = action("revoke", _revoke, "end a grant for good")
    revoke.add_argument("id", metavar="ID", help=_GRANT_ID)

    end_run = action("end-run", _end_run, "end a run's grants, and its blocking requests")
    end_run.add_argument("id", metavar="RUN", help="the run's id")
    end_run.add_argument("--key", metavar="NAME", help="whose run it is")
    add_examples(
        parser,
        "sayso grants give role:mailer email:send --for 2h --calls 10",
        "sayso grants allow key:billing --when 'call.name == \"refund\"' --for 7d --calls 100",
        "sayso grants list --subject role:mailer",
        then="`sayso grants ACTION --help` has each one's options.",
    )


def _add_terms(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--for",
        dest="hours",
        metavar="DURATION",
        type=values.hours,
        required=True,
        help="such as 2h",
    )
    parser.add_argument("--calls", metavar="N", type=int, help="the most calls that it allows")
    parser.add_argument("--key", metavar="NAME", help="the one asking key that it serves")


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        return int(args.act(client, args))


def _list(client: Client, args: argparse.Namespace) -> Exit:
    filters = {"status": args.status, "subject": args.subject, "capability": args.capability}
    page = client.list_grants(**filters, limit=200)
    grants = list(page)
    while page.next_cursor:
        page = client.list_grants(**filters, limit=200, cursor=page.next_cursor)
        grants += page
    text = "\n".join(map(_line, grants)) or "No grants."
    return _print(args, {"items": [grant.raw for grant in grants]}, text)


def _check(client: Client, args: argparse.Namespace) -> Exit:
    check = client.check_grant(args.capability, agent_id=args.agent, ask=args.ask)
    missing = f"missing grant, asked for in {check.hitl_id}" if check.hitl_id else "missing grant"
    body = {"allowed": check.allowed, "hitlId": check.hitl_id}
    _print(args, body, "allowed" if check else missing)
    return Exit.OK if check else Exit.DECIDED_OTHERWISE


def _give(client: Client, args: argparse.Namespace) -> Exit:
    grant = client.give_grant(
        args.subject, args.capabilities, life_hours=args.hours, max_calls=args.calls, key=args.key
    )
    return _print(args, grant.raw, _line(grant))


def _allow(client: Client, args: argparse.Namespace) -> Exit:
    terms = {"life_hours": args.hours, "max_calls": args.calls, "key": args.key}
    grant = client.give_allowance(args.subject, args.when, budget=_budget(args), **terms)
    return _print(args, grant.raw, _line(grant))


def _budget(args: argparse.Namespace) -> BudgetFields | None:
    if args.sum is None and args.at_most is None and args.per is None:
        return None
    if args.sum is None or args.at_most is None:
        raise UsageError("A budget needs both, as in --sum call.arguments.eur --at-most 500.")
    return {"sum": args.sum, "at_most": args.at_most, "per": args.per}


def _extend(client: Client, args: argparse.Namespace) -> Exit:
    grant = client.extend_grant(args.id, life_hours=args.hours, max_calls=args.calls)
    return _print(args, grant.raw, _line(grant))


def _revoke(client: Client, args: argparse.Namespace) -> Exit:
    grant = client.revoke_grant(args.id)
    return _print(args, grant.raw, _line(grant))


def _end_run(client: Client, args: argparse.Namespace) -> Exit:
    ended = client.end_run(args.id, key=args.key)
    text = f"grants ended: {len(ended.grants_ended)}, requests cancelled: {len(ended.cancelled)}"
    return _print(args, {"cancelled": ended.cancelled, "grantsEnded": ended.grants_ended}, text)


def _line(grant: Grant) -> str:
    calls = f"{grant.calls}/{grant.max_calls}" if grant.max_calls else str(grant.calls)
    terms = f"until {terminal.local_time(grant.expires_at)}, calls {calls}"
    if budget := grant.budget:
        per = f" per {budget.per}" if budget.per else ""
        terms += f", {budget.left:f} of {budget.at_most:f} left{per} ({_on_one_line(budget.sum)})"
    gives = f"when {_on_one_line(grant.when)}" if grant.when else ", ".join(grant.capabilities)
    what = f"{terminal.literal(grant.subject)}  {gives}"
    allows = f"  allows: {terminal.literal(grant.allows)}" if grant.allows else ""
    return f"{grant.grant_id}  {grant.status}  {what}  {terms}{allows}"


def _on_one_line(expression: str) -> str:
    return terminal.literal(expression).replace("\n", "\\n")


def _print(args: argparse.Namespace, body: object, text: str) -> Exit:
    terminal.print_result(text, body, as_json=args.json)
    return Exit.OK
