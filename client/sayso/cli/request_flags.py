"""The flags of `confirm`, `ask` and `run` that set a request's fields."""

import argparse
from typing import Any

from sayso.cli import values
from sayso.cli.parser import FIELD, add_url_flag

_TEXT: dict[str, Any] = {"metavar": "TEXT"}
_FILE: dict[str, Any] = {"metavar": "FILE", "type": values.file_text}
_COUNT: dict[str, Any] = {"metavar": "N", "type": int}
_DURATION: dict[str, Any] = {"metavar": "DURATION", "type": values.milliseconds}


def add_request_flags(parser: argparse.ArgumentParser, *, runs_it: bool = False) -> None:
    """A command that runs the operation itself always waits, and takes no other operation."""
    add_url_flag(parser)
    card = parser.add_argument_group("the card")
    if not runs_it:
        parser.add_argument("--detach", action="store_true", help="print the id and do not wait")
        add_field(card, "operation", "--operation", **_TEXT, help="the exact command or diff")
        add_field(card, "operation", "--operation-file", **_FILE, help="the same from a file")
    _add_card_flags(card)
    _add_policy_flags(parser.add_argument_group("who is asked, and how often"))
    _add_context_flags(parser.add_argument_group("where it goes, and what it belongs to"))


def add_approval_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the approval")
    add_field(group, "reason", "--reason", **_TEXT, help="why you ask, shown on the card")
    add_field(
        group, "approvals_needed", "--approvals-needed", **_COUNT, help="from different people"
    )
    add_field(
        group,
        "not_by",
        "--not-by",
        metavar="PERSON",
        action="append",
        help="who may not approve, by name or an alias such as github:p-one; repeatable",
    )
    add_field(
        group,
        "claim_within_ms",
        "--claim-within",
        **_DURATION,
        help="an approval not used this soon goes stale",
    )


def add_field(group: argparse._ActionsContainer, name: str, *flags: str, **options: Any) -> None:
    """Add a flag that sets the field `name`. Without the flag, the field is not sent."""
    group.add_argument(*flags, dest=FIELD + name, default=argparse.SUPPRESS, **options)


def _add_card_flags(card: argparse._ArgumentGroup) -> None:
    add_field(card, "message", "-m", "--message", **_TEXT, help="text under the title")
    add_field(card, "message", "--message-file", **_FILE, help="the same from a file; - is stdin")
    add_field(
        card,
        "parse_mode",
        "--markdown",
        action="store_const",
        const="markdown",
        help="the message is Markdown",
    )
    add_field(
        card,
        "attachments",
        "--attach",
        metavar="FILE",
        type=values.attachment,
        action="append",
        help="a file or image to show with the card; - is stdin; repeatable",
    )
    add_field(
        card,
        "links",
        "--link",
        metavar="URL",
        type=values.link,
        action="append",
        help="or TITLE=URL; repeatable",
    )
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
    add_field(card, "consequence", "--consequence", **_TEXT, help="what expiry will cause")
    add_field(
        card,
        "allow_reply",
        "--allow-reply",
        action=argparse.BooleanOptionalAction,
        help="whether a typed reply closes the card",
    )
    add_field(
        card,
        "on_reply",
        "--on-reply",
        choices=["conversation"],
        help="a reply typed in chat also goes to the bot's role",
    )
    add_field(
        card,
        "answers_questions",
        "--answers-questions",
        action="store_true",
        help="add an Ask button; questions are printed, and `sayso comment` answers them",
    )
    add_field(card, "cancellable", "--no-cancel", action="store_false", help="no Cancel button")
    add_field(card, "supersedes", "--supersedes", metavar="ID", help="the request that it revises")


def _add_policy_flags(group: argparse._ArgumentGroup) -> None:
    add_field(group, "route", "--route", metavar="ROUTE", help="a name from `routes`")
    add_field(
        group, "started_by", "--started-by", metavar="KEY", help="the supervisor behind its run"
    )
    add_field(
        group,
        "on_timeout",
        "--on-timeout",
        choices=("fail", "escalate"),
        type=str.lower,
        help="escalate asks its approvers or the owners once more before it expires",
    )
    add_field(group, "remind_every_ms", "--remind-every", **_DURATION, help="how often to remind")
    add_field(
        group, "max_reminders", "--max-reminders", **_COUNT, help="the most reminders (default: 3)"
    )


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
        group,
        "business",
        "--business",
        action="store_true",
        help="the chat is with an outsider, so the card goes to the owner's DM",
    )
    add_field(
        group,
        "tags",
        "-t",
        "--tag",
        metavar="TAG",
        action="append",
        help="for filters and hooks; repeatable",
    )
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
