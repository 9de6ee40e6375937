"""`sayso login`: print a link that signs a person in to the inbox."""

import argparse
from typing import TYPE_CHECKING

from gateway.commands.options import add_config_option
from sayso import UsageError
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_json, print_text, tell

if TYPE_CHECKING:
    from gateway.services.core import Core

SUMMARY = "print a one-time link that signs a person in to the inbox"


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument(
        "person",
        nargs="?",
        metavar="PERSON",
        help="a name from `people` (default: the primary owner)",
    )
    add_examples(
        parser,
        "sayso login",
        "sayso login bob --config /srv/sayso/config.yaml",
        then="Run it on the gateway's machine, as its user, and open the link in a browser.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.commands.execution import with_core

    return with_core(args, lambda core: _login(args, core))


async def _login(args: argparse.Namespace, core: "Core") -> int:
    from gateway.files.spelling import suggest
    from gateway.model.wire import iso
    from gateway.services.login import LINK_MINUTES, Login

    config = core.config
    person = config.primary_owner if args.person is None else config.listed(args.person)
    if person is None:
        names = [listed.name for listed in config.people]
        raise UsageError(f"{args.person!r} is not in `people`. {suggest(args.person, names)}")
    link = await Login(core).new_link(person)
    if args.json:
        print_json({"url": link.url, "person": person.name, "expiresAt": iso(link.expires_at)})
    else:
        tell(f"This link signs {person.name} in. It works once, within {LINK_MINUTES} minutes.")
        print_text(link.url)
    return 0
