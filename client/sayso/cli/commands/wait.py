"""`sayso wait`"""

import argparse

from sayso.cli.parser import add_examples, add_request_id
from sayso.cli.progress import Progress, report_end
from sayso.clients import Client

SUMMARY = "wait for a request to close, and exit as confirm or ask would"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    add_examples(
        parser,
        "sayso wait ID && ./deploy.sh v2",
        then="ID is what --detach printed. Ctrl-C leaves the request open.",
    )


def run(args: argparse.Namespace) -> int:
    progress = Progress(on_ctrl_c="leaves it open")
    with Client(args.url) as client:
        return report_end(lambda: client.wait(args.id, on_update=progress.update), args.json)
