"""`sayso ask`"""

import argparse

from sayso.calls.asking import questions
from sayso.calls.forms import form
from sayso.cli import values
from sayso.cli.opening import send
from sayso.cli.parser import add_examples
from sayso.cli.request_flags import add_field, add_request_flags, request_fields
from sayso.cli.responses import answers_to
from sayso.errors import UsageError

SUMMARY = "ask a question and print the answer"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="what to ask")
    parser.add_argument(
        "-o",
        "--option",
        action="append",
        default=[],
        help="a choice; repeatable. With none, the answer is typed",
    )
    parser.add_argument("--multi", action="store_true", help="several options may be chosen")
    parser.add_argument(
        "--schema",
        metavar="FILE",
        type=values.json_file,
        help="a JSON Schema: ask for a form, and print its data as JSON",
    )
    parser.add_argument("--default", metavar="ANSWER", help="the answer if it expires")
    add_field(parser, "title", "--title", metavar="TEXT", help="a title above the question")
    add_request_flags(parser)
    add_examples(
        parser,
        'sayso ask "Which region?" -o eu -o us --expires 1h --default eu',
        'sayso ask "What should the release be called?"',
        then="It exits 75 if nobody answers. For a yes that only an approver may give, use `sayso "
        "confirm`.",
    )


def run(args: argparse.Namespace) -> int:
    fields = request_fields(args)
    if args.schema is not None:
        if args.option or args.multi or args.default is not None or "title" in fields:
            raise UsageError("--schema says what to ask. Drop -o, --multi, --default and --title.")
        return send(form(args.question, args.schema, fields), args)
    if args.multi:
        if not args.option:
            raise UsageError("--multi needs options to choose from. Add them with -o.")
        fields["multi_select"] = True
    if args.default is not None:
        if "on_timeout" in fields:
            raise UsageError("--default and --on-timeout both say what expiry does. Keep one.")
        asked = {"options": [{"label": label} for label in args.option], "multiSelect": args.multi}
        fields["on_timeout"] = "default"
        fields["default_response"] = {"answers": answers_to([asked], [args.default])}
    return send(questions(args.question, args.option, fields), args)
