"""`sayso answer`"""

import argparse

from sayso.cli import terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.cli.responses import answers_to, buttons_of, choose
from sayso.clients import Client
from sayso.errors import UsageError
from sayso.fields import ResponseFields
from sayso.results import Request

SUMMARY = "answer a request, with a key that may"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    words = parser.add_argument(
        "words",
        metavar="ANSWER",
        nargs="+",
        help="a button such as approve or deny; or for each question, an option or text",
    )
    words.required = False  # With nargs="*", argparse would refuse an ANSWER after a flag.
    parser.add_argument("--note", metavar="TEXT", help="a note to go with the button")
    parser.add_argument(
        "--data", metavar="JSON", type=values.json_object, help="a form's values, or edited ones"
    )
    parser.add_argument(
        "--only", metavar="CAPABILITY", action="append", help="grant only this; repeatable"
    )
    parser.add_argument(
        "--for", dest="hours", metavar="DURATION", type=values.hours, help="the grant's life"
    )
    parser.add_argument("--reply", metavar="TEXT", help="a typed reply, in place of ANSWER")
    parser.add_argument("--confidence", metavar="0..1", type=float, help="how sure a supervisor is")
    parser.add_argument("--rationale", metavar="TEXT", help="a supervisor's reasons")
    add_examples(
        parser,
        'sayso answer ID approve --note "Checked"',
        "sayso answer ID eu",
        'sayso answer ID --reply "Make it shorter"',
        then="SAYSO_TOKEN must be one of the config's `keys` with a `person`, or a supervisor's. "
        "`sayso show ID` lists the choices.",
    )


def run(args: argparse.Namespace) -> int:
    is_a_form = args.data is not None and not args.words and args.reply is None
    if not is_a_form and bool(args.words) == (args.reply is not None):
        raise UsageError("Give one of ANSWER, --reply and --data. See `sayso answer --help`.")
    with Client(args.url) as client:
        response = _response(client, args)
        request = client.answer(args.id, **response)
    if request.pending and args.data is not None and "editable" in request.payload:
        terminal.tell(_after_an_edit(request))
    text = f"recorded; still {request.summary}" if request.pending else request.summary
    terminal.print_result(text, request.raw, as_json=args.json)
    return Exit.OK


def _after_an_edit(request: Request) -> str:
    """An edit can put a request under a rule that does not name its editor."""
    rule = request.rule
    kept = f"The values are kept, under the rule {rule}." if rule else "The values are kept."
    if request.votes:
        return f"{kept} Your approval counts, and more people must approve."
    return f"{kept} Your approval does not count, as other people must approve these values."


def _response(client: Client, args: argparse.Namespace) -> ResponseFields:
    extras: ResponseFields = {
        "note": args.note,
        "data": args.data,
        "confidence": args.confidence,
        "rationale": args.rationale,
        "capabilities": args.only,
        "life_hours": args.hours,
    }
    if args.reply is not None:
        return {**extras, "custom_reply": args.reply}
    if not args.words:
        return extras
    card = client.get(args.id).payload
    if card.get("questions"):
        return {**extras, "answers": answers_to(card["questions"], args.words)}
    if len(args.words) > 1:
        raise UsageError("Name one button, and put anything more in --note.")
    buttons = buttons_of(card)
    if not buttons:
        how = "Send its values with --data" if "responseSchema" in card else "Its asker closes it"
        raise UsageError(f"This request has no buttons. {how}.")
    return {**extras, "action_id": choose(args.words[0], buttons)}
