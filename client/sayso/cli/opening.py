"""What `confirm` and `ask` share: the flags for a request's fields, and sending it."""

import argparse
from contextlib import closing
from typing import Any

from sayso.calls.opening import Opening
from sayso.cli import terminal, values
from sayso.cli.exits import Exit
from sayso.cli.interrupts import Interrupted, raise_on_first_signal
from sayso.cli.parser import add_url_flag
from sayso.cli.progress import Progress, report_closed, report_end
from sayso.drivers import BlockingDriver
from sayso.endpoint import Endpoint

# The parser keeps a request's fields apart from the command's own flags by this prefix.
FIELD = "field:"


def add_request_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--detach", action="store_true", help="print the id and do not wait")
    add_url_flag(parser)
    _add_card_flags(parser.add_argument_group("the card"))
    _add_context_flags(parser.add_argument_group("where it goes, and what it belongs to"))


def add_field(group: argparse._ActionsContainer, name: str, *flags: str, **options: Any) -> None:
    """Add a flag that sets the field `name`. Without the flag, the field is not sent."""
    group.add_argument(*flags, dest=FIELD + name, default=argparse.SUPPRESS, **options)


def _add_card_flags(card: argparse._ArgumentGroup) -> None:
    text: dict[str, Any] = {"metavar": "TEXT"}
    file: dict[str, Any] = {"metavar": "FILE", "type": values.file_text}
    add_field(card, "message", "-m", "--message", **text, help="text under the title")
    add_field(card, "message", "--message-file", **file, help="the same from a file; - is stdin")
    add_field(
        card,
        "parse_mode",
        "--markdown",
        action="store_const",
        const="markdown",
        help="the message is Markdown",
    )
    add_field(card, "operation", "--operation", **text, help="the exact command or diff")
    add_field(card, "operation", "--operation-file", **file, help="the same from a file")
    add_field(
        card,
        "risk",
        "--risk",
        metavar="RISK",
        type=str.lower,
        help="safe, moderate, dangerous or restricted",
    )
    add_field(
        card,
        "expires_in_ms",
        "--expires",
        metavar="DURATION",
        type=values.lifetime_ms,
        help="such as 90s or 2h, or never",
    )
    add_field(card, "consequence", "--consequence", **text, help="what expiry will cause")
    add_field(
        card,
        "allow_reply",
        "--allow-reply",
        action=argparse.BooleanOptionalAction,
        help="whether a typed reply closes the card",
    )
    add_field(card, "cancellable", "--no-cancel", action="store_false", help="no Cancel button")


def _add_context_flags(group: argparse._ArgumentGroup) -> None:
    for name, flag, metavar, meaning in (
        ("chat", "--chat", "CHAT", "a name from `chats`, or BOT:CHAT_ID"),
        ("addressee", "--addressee", "PERSON", "whom the work serves"),
        ("agent_id", "--agent", "ID", "the agent that asks"),
        ("session_id", "--session", "ID", "its session"),
        ("run_id", "--run", "ID", "its run"),
        ("producer", "--producer", "NAME", "the system that asks"),
        ("feature", "--feature", "NAME", "the feature that asks"),
        ("entity", "--entity", "NAME", "the thing it is about"),
        ("callback", "--callback", "WEBHOOK", "a configured webhook to tell when it closes"),
        ("idempotency_key", "--idempotency-key", "KEY", "a repeat returns the same request"),
    ):
        add_field(group, name, flag, metavar=metavar, help=meaning)
    add_field(
        group, "business", "--business", action="store_true", help="the chat is with an outsider"
    )
    add_field(group, "tags", "-t", "--tag", metavar="TAG", action="append", help="repeatable")
    group.add_argument(
        "--metadata",
        metavar="KEY=VALUE",
        type=values.metadata,
        action="append",
        help="or a JSON object; repeatable, and never shown in chat",
    )


def request_fields(args: argparse.Namespace) -> dict[str, Any]:
    fields = {
        name.removeprefix(FIELD): value
        for name, value in vars(args).items()
        if name.startswith(FIELD)
    }
    if args.metadata:
        fields["metadata"] = {key: value for part in args.metadata for key, value in part.items()}
    return fields


def send(opening: Opening, args: argparse.Namespace) -> int:
    with closing(BlockingDriver(Endpoint.resolve(args.url))) as driver:
        if not args.detach:
            return _send_and_wait(driver, opening, args.json)
        request = driver.run(opening.send(blocking=False))
    if args.json:
        terminal.print_json(request.raw)
    else:
        terminal.print_text(request.hitl_id)
    return Exit.OK


def _send_and_wait(driver: BlockingDriver, opening: Opening, as_json: bool) -> int:
    progress = Progress(on_ctrl_c="withdraws it")
    opening.withdraws = True  # Even under an idempotency key: --detach is the way to keep a card.
    raise_on_first_signal()
    try:
        return report_end(lambda: driver.run(opening.send_and_wait(progress.update)), as_json)
    except Interrupted:
        if progress.latest is None or progress.latest.status != "cancelled":
            raise
        return report_closed(progress.latest, as_json)
