"""`sayso login`: print a link that signs a person in to the inbox."""

import argparse
from typing import TYPE_CHECKING

from gateway.app.commands.options import add_config_option
from sayso import UsageError
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_json, print_text, tell

if TYPE_CHECKING:
    from gateway.core.context import AppContext
    from gateway.model.settings import Config, Person


SUMMARY = "print a one-time link that signs a person in to the inbox"

_NOT_FOR_ITS_COMMANDS = "A command that the gateway started gets no sign-in link."
_NOT_WITH_THE_LOCAL_KEY = (
    "This gateway runs with no `keys`, so its sign-in links go only to a person. Press Enter in "
    "the terminal where it runs, or ask its bot for `login` in a direct message. For a server "
    "that has neither, see docs/getting-started/inbox.md."
)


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
        then="It is for the operator of a gateway that has `keys`. Run it on the gateway's "
        "machine, as its user, and open the link in a browser.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_context

    return with_context(args, lambda ctx: _login(args, ctx))


def person_named(name: str | None, config: "Config") -> "Person":
    """With no name, the primary owner."""
    from gateway.infra.config.problems import suggest

    if not name:
        return config.primary_owner
    if person := config.listed(name):
        return person
    names = [listed.name for listed in config.people]
    raise UsageError(f"{name!r} is not in `people`. {suggest(name, names)}")


async def _login(args: argparse.Namespace, ctx: "AppContext") -> int:
    from gateway.features.login.service import LINK_MINUTES, askers_share_our_user, new_login_link
    from gateway.infra.processes.ancestry import started_by_a_gateway
    from gateway.model.errors import StartupError
    from gateway.model.json_model import iso

    if started_by_a_gateway():
        raise StartupError(_NOT_FOR_ITS_COMMANDS)
    if await askers_share_our_user(ctx):
        raise StartupError(_NOT_WITH_THE_LOCAL_KEY)
    person = person_named(args.person, ctx.config)
    link = await new_login_link(ctx, person)
    if args.json:
        print_json({"url": link.url, "person": person.name, "expiresAt": iso(link.expires_at)})
    else:
        tell(f"This link signs {person.name} in. It works once, within {LINK_MINUTES} minutes.")
        print_text(link.url)
    return 0
